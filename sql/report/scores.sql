-- One row per scored landing of the goal on these days, if its outcome is known.
select
    outcomes.visitor_id,
    outcomes.reached,
    predictions.probability
from outcomes
inner join predictions on outcomes.session_id = predictions.session_id and outcomes.goal = predictions.goal
where outcomes.goal = $goal and outcomes.reached is not null and list_contains($days, outcomes.day)
order by outcomes.session_id;
