-- One row per day: how many people came, and how many of their sessions had a click?
select
    day,
    count(distinct visitor_id) as visitors,
    count(*) as sessions,
    sum(pageview_count) as pageviews,
    avg(clicked::int) as click_rate
from sessions
where bot_reason is null
group by day
order by day;
