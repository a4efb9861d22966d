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
    given.goal,
    besides.goal as other_goal,
    count(*) / given.landings as share_of_landings
from reached as given
inner join reached as besides
    on given.session_id = besides.session_id and given.goal != besides.goal
group by given.goal, besides.goal, given.landings
order by given.goal, besides.goal;
