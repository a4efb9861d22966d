-- One row per goal and tenth of the probability scale: do predictions come true as often as they
-- say?
select
    goal,
    floor(predictions.probability * 10) / 10 as probability_from,
    count(*) as landings,
    avg(predictions.probability) as predicted_rate,
    avg(outcomes.reached::int) as actual_rate
from predictions
inner join outcomes using (day, session_id, goal)
where outcomes.reached is not null
group by goal, probability_from
order by goal, probability_from;
