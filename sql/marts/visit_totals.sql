-- One row per hour and reason for taking a session for a machine's; people have no reason.
-- Time zones are slow, so quarters of an hour are counted first.
with quarters as (
    select
        bot_reason,
        epoch_us(started_at) // 900000000 as quarter_number,
        count(*) as sessions,
        count(*) filter (where is_landing) as landings
    from sessions
    group by all
)

select
    bot_reason,
    hour(to_timestamp(quarter_number * 900)) as clock_hour,
    sum(sessions)::bigint as sessions,
    sum(landings)::bigint as landings
from quarters
group by all
order by all;
