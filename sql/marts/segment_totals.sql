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
),

scores as (
    select
        goal,
        session_id,
        probability
    from predictions
)

select
    outcomes.day,
    outcomes.goal,
    coalesce(segments.items, []) as items,
    count(*) * $scale as landings,
    count(outcomes.reached) * $scale as labelled,
    count(*) filter (where outcomes.reached) * $scale as reached,
    round(coalesce(sum(outcomes.value), 0) * $scale, 4) as value,
    round(coalesce(sum(scores.probability) filter (where outcomes.reached is not null), 0) * $scale, 4)
        as expected
from outcomes
left join segments on outcomes.session_id = segments.session_id
left join scores on outcomes.session_id = scores.session_id and outcomes.goal = scores.goal
where outcomes.visitor_id <= $last_visitor
group by all
order by goal, items;
