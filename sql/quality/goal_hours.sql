-- One row per hour of the clock: the landings of $day, and how often the goal was met in it,
-- on that day and on the days before it.
-- Time zones are slow, so quarters of an hour are counted first.
with quarters as (
    select
        epoch_us(started_at) // 900000000 as quarter_number,
        count(*) as landings
    from landings
    group by all
    union all by name
    select
        epoch_us(reached_at) // 900000000 as quarter_number,
        count_if(day = $day and epoch_us(reached_at) < $day_end) as reached,
        count_if(day < $day) as reached_before
    from outcomes
    where reached_at is not null
    group by all
)

select
    hour(to_timestamp(quarter_number * 900)) as hour,
    coalesce(sum(landings), 0)::bigint as landings,
    coalesce(sum(reached), 0)::bigint as reached,
    coalesce(sum(reached_before), 0)::bigint as reached_before
from quarters
group by all
order by hour;
