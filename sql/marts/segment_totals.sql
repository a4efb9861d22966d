-- One row per goal and set of items, such as [country=Peru, device=phone]. The figures add up.
-- A rare value is left out, so that no row names what a single visitor did.
with common_items as (
    select
        attribute,
        name
    from landing_items
    where not list_contains($too_fine, attribute)
    group by attribute, name
    having
        count(distinct visitor_id) >= $fewest_visitors
        and count(*) >= $smallest_share * (select count(distinct l.session_id) from landing_items as l)
),

segments as (
    select
        session_id,
        list_sort(list(attribute || '=' || name)) as items
    from landing_items
    semi join common_items using (attribute, name)
    group by session_id
)

select
    outcomes.day,
    outcomes.goal,
    coalesce(segments.items, []) as items,
    -- Seven digits take little room, and do not depend on the order of the sum.
    (count(*) * $scale)::float as landings,
    (count(outcomes.reached) * $scale)::float as labelled,
    (count(*) filter (where outcomes.reached) * $scale)::float as reached,
    (coalesce(sum(outcomes.value), 0) * $scale)::float as value,
    round(coalesce(sum(predictions.probability), 0) * $scale, 3)::float as expected
from outcomes
left join segments on outcomes.session_id = segments.session_id
left join predictions
    on
        outcomes.session_id = predictions.session_id
        and outcomes.goal = predictions.goal
        and outcomes.reached is not null
where outcomes.visitor_id <= $last_visitor
group by all
order by items, outcomes.goal;
