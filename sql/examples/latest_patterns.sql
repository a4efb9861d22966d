-- One row per finding of the latest day: who meets each goal, and who does not?
select
    goal,
    target,
    items,
    landings,
    rate,
    lift,
    lift_low,
    lift_high
from patterns
where is_finding
qualify day = max(day) over (partition by goal)
order by goal, target, rank;
