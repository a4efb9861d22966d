-- One row per request or event that is not what it seems alone, on the day or one beside it.
with proposed as (
    select proposed_corrections.*
    from proposed_corrections
    left join site_habits as habits
        on
            proposed_corrections.source is not distinct from habits.source
            and proposed_corrections.host is not distinct from habits.host
    where
        proposed_corrections.reason != 'unmarked prefetch'
        or ($drop_prefetches and habits.invites_prefetches)
),

repeated_orders as (
    select
        day,
        visitor_id,
        occurred_at,
        position,
        'repeated order' as reason,
        'repeat' as kind
    from orders
    qualify
        rank() over (partition by visitor_id, event, order_id order by occurred_at, position)
        > 1
),

combined as (
    select * from proposed
    union all by name
    select * from repeated_orders
)

select
    day,
    visitor_id,
    occurred_at,
    position,
    coalesce(min(reason) filter (kind is not null), min(reason)) as reason,
    min(kind) as kind,
    min(seen_at) as seen_at,
    min(page) as page
from combined
where visitor_id between $first_visitor and $last_visitor
group by day, visitor_id, occurred_at, position;
