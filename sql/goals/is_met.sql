-- One row: whether a goal has any landing, and whether one of them met it.
select
    exists(
        select 1 from outcomes
        where outcomes.goal = $goal
    ) as has_landings,
    exists(
        select 1 from outcomes
        where outcomes.goal = $goal and outcomes.reached
    ) as is_met;
