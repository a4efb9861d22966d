-- One row per goal and set of items, such as [country=Peru, device=phone]. The figures add up.
-- A rare value is left out, so that no row names what a single visitor did.
with sampled as (
    select
        session_id,
        visitor_id,
        coalesce(columns('^a_')::varchar, '(missing)')
    from landings
    where visitor_id <= $last_visitor
),

landing_items as (
    select
        session_id,
        visitor_id,
        column_name[3:] as attribute,  -- noqa: RF04
        name
    from sampled
    unpivot (name for column_name in (columns('^a_')))
    where not list_contains($left_out, column_name[3:])
),

counted as (
    select
        attribute,
        name,
        count(distinct visitor_id) as visitors,
        count(*) / sum(count(*)) over (partition by attribute) as share_of_all
    from landing_items
    group by attribute, name
),

common_items as (
    select
        attribute,
        name
    from counted
    where visitors >= $fewest_visitors and share_of_all >= $smallest_share
),

segments as (
    select
        landing_items.session_id,
        list_sort(list(landing_items.attribute || '=' || landing_items.name)) as items
    from landing_items
    inner join common_items
        on
            landing_items.attribute = common_items.attribute
            and landing_items.name = common_items.name
    group by landing_items.session_id
),

described as (
    select
        outcomes.day,
        outcomes.goal,
        outcomes.reached,
        outcomes.value,
        predictions.probability,
        coalesce(segments.items, []) as items
    from outcomes
    left join segments on outcomes.session_id = segments.session_id
    left join predictions
        on outcomes.session_id = predictions.session_id and outcomes.goal = predictions.goal
    where outcomes.visitor_id <= $last_visitor
)

-- Seven digits take little room, and hide the order of a sum.
select
    day,
    goal,
    items,
    (count(*) * $scale)::float as landings,
    (count(reached) * $scale)::float as labelled,
    (count(*) filter (where reached) * $scale)::float as reached,
    (coalesce(sum(value), 0) * $scale)::float as value,
    round(coalesce(sum(probability) filter (where reached is not null), 0) * $scale, 3)::float
        as expected
from described
group by day, goal, items
order by items, goal;
