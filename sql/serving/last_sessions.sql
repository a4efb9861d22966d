-- One row per wanted visitor who is a person: how the last session began.
with own_sessions as (
    select sessions.* from sessions
    semi join wanted on sessions.visitor_id = wanted.visitor_id
    where sessions.bot_reason is null
)

select * exclude (pages, events)
from own_sessions
qualify row_number() over (partition by visitor_id order by started_at desc, session_id asc) = 1
order by visitor_id;
