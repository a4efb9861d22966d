-- One row per tenth of the probability scale: do predictions come true as often as they say?
select
    floor(predictions.probability * 10) / 10 as probability_from,
    count(*) as landings,
    avg(predictions.probability) as predicted_rate,
    avg(landings.clicked::int) as click_rate
from predictions
inner join landings using (day, session_id)
where landings.clicked is not null
group by probability_from
order by probability_from;
