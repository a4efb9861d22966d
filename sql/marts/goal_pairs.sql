-- One row per pair of goals: of the sampled landings that reached one, the share that reached both.
with reached as (
    select
        session_id,
        goal,
        count(*) over (partition by goal) as landings
    from outcomes
    where reached and visitor_id <= $last_visitor
)

select
    one.goal,
    other.goal as other_goal,
    count(*) / one.landings as share
from reached as one
inner join reached as other on one.session_id = other.session_id and one.goal != other.goal
group by one.goal, other.goal, one.landings
order by one.goal, other.goal;
