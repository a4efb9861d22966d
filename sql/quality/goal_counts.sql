-- One row per day: its landings whose outcome is known, and how many of them met the goal.
select
    day,
    count(reached) as landings,
    count_if(reached is true)::bigint as reached
from outcomes
group by day
order by day;
