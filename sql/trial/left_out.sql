-- One row per reason for which requests are no page views, or sessions are not people's.
select
    'requests' as what,
    kind as reason,
    sum(requests)::bigint as how_many
from traffic
where kind not in ('pageview', 'event')
group by kind
union all
select
    'bot sessions' as what,
    bot_reason as reason,
    count(*) as how_many
from sessions
where bot_reason is not null
group by bot_reason
order by what desc, how_many desc, reason asc;
