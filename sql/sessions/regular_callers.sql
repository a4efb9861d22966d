-- One row per visitor whose sessions start like clockwork, ten times or more, as a monitor's do.
with starts as (
    select
        visitor_id,
        epoch_us(occurred_at) as microsecond
    from timeline
    where is_entry and microsecond between $day_start and $day_end - 1
),

pauses as (
    select
        visitor_id,
        microsecond - lag(microsecond) over (partition by visitor_id order by microsecond) as pause
    from starts
    where visitor_id in (
        select frequent.visitor_id from starts as frequent
        group by frequent.visitor_id
        having count(*) >= 10
    )
)

select visitor_id
from pauses
group by visitor_id
having stddev_pop(pause) < 0.1 * avg(pause);
