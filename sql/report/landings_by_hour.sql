-- One row per hour with landings.
-- Time zones are slow, so quarters of an hour are counted first.
with by_quarter as (
    select
        epoch_us(started_at) // 900000000 as quarter_number,
        count(*) as landings,
        count(clicked) as labelled,
        count(*) filter (where clicked) as clicks
    from landings
    group by all
)

select
    hour(to_timestamp(quarter_number * 900)) as clock_hour,
    sum(landings)::bigint as landings,
    sum(labelled)::bigint as labelled,
    sum(clicks)::bigint as clicks
from by_quarter
group by all;
