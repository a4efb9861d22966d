-- One row per reason: what was taken for a machine, and what does it call itself?
select
    bot_reason,
    count(*) as sessions,
    sum(pageview_count) as pageviews,
    mode(user_agent) as commonest_agent
from sessions
where bot_reason is not null
group by bot_reason
order by sessions desc;
