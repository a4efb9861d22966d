-- One row per goal and channel: which channels bring people who meet it?
select
    outcomes.goal,
    landings.a_channel as channel,
    count(*) as landings,
    count(*) filter (outcomes.reached) as reached,
    avg(outcomes.reached::int) as rate
from outcomes
inner join landings using (day, session_id)
group by outcomes.goal, channel
order by outcomes.goal asc, landings desc, channel asc;
