-- One row per goal that has a value, and channel: what is a landing worth?
with by_channel as (
    select
        outcomes.goal,
        landings.a_channel as channel,
        count(outcomes.reached) as landings,
        count(*) filter (outcomes.reached) as reached,
        coalesce(sum(outcomes.value), 0) as revenue
    from outcomes
    inner join landings using (day, session_id)
    group by outcomes.goal, channel
)

select
    *,
    revenue / nullif(landings, 0) as revenue_per_landing
from by_channel
qualify sum(revenue) over (partition by goal) > 0
order by goal asc, revenue desc, channel asc;
