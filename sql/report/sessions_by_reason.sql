-- One row per reason for taking a session for a machine's; people have none.
select
    bot_reason,
    count(*) as sessions
from sessions
group by bot_reason
order by sessions desc, bot_reason asc;
