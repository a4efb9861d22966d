-- One row per weekday and hour: when do people come? `clicksift sql` uses the project's clock.
select
    isodow(started_at) as day_of_week,
    hour(started_at) as hour,
    count(*) as sessions
from sessions
where bot_reason is null
group by all
order by all;
