-- One row per finding of the latest window.
select
    goal,
    target,
    items,
    if(target = 'clickers', rate, 1 - rate) as goal_rate,
    if(target = 'clickers', base_rate, 1 - base_rate) as overall_rate
from patterns
where is_finding
qualify day = max(day) over ()
