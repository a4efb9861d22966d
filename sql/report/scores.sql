-- One row per scored landing of the goal on these days, if its outcome is known.
with known as (
    select
        session_id,
        goal,
        visitor_id,
        reached
    from outcomes
    where goal = $goal and reached is not null and list_contains($days, day)
)

select
    known.visitor_id,
    known.reached,
    predictions.probability
from known
inner join predictions
    on known.session_id = predictions.session_id and known.goal = predictions.goal
order by known.session_id;
