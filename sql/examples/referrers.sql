-- One row per referring site: who sends visitors, and do those click?
select
    a_referrer_kind as kind,
    a_referrer as referrer,
    count(*) as landings,
    avg(clicked::int) as click_rate
from landings
group by kind, referrer
order by landings desc, referrer asc
limit 20;
