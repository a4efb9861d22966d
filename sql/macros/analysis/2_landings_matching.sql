-- One row per landing that has all the items.
create macro landings_matching(items) as table
    select *
    from query(
        'from landings where '
        || list_aggregate(
            list_transform(items, lambda item: item_condition(item)), 'string_agg', ' and '
        )
    );
