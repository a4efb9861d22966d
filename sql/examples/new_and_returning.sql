-- One row per range of earlier visits: do returning visitors click more?
select
    a_earlier_visits as earlier_visits,
    count(*) as landings,
    avg(clicked::int) as click_rate
from landings
group by earlier_visits
order by landings desc;
