-- One row per finding of the latest day: who clicks, and who leaves?
select
    target,
    items,
    landings,
    rate,
    lift,
    lift_low,
    lift_high
from patterns
where is_finding
qualify day = max(day) over ()
order by target, rank;
