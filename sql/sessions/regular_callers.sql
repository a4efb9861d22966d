-- One row per visitor whose sessions start like clockwork, ten times or more, as a monitor's do.
with starts as (
    select
        visitor_id,
        microsecond,
        visitor_id = lag(visitor_id, 9) over () as is_tenth
    from marked_views
    where opens and microsecond >= epoch_us($day_start) and microsecond < epoch_us($day_end)
),

pauses as (
    select
        visitor_id,
        microsecond - lag(microsecond) over (partition by visitor_id order by microsecond) as pause
    from starts
    where visitor_id in (
        select frequent.visitor_id from starts as frequent
        where frequent.is_tenth
    )
)

select visitor_id
from pauses
group by visitor_id
having stddev_pop(pause) < 0.1 * avg(pause);
