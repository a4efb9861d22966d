-- One row per wanted visitor who is a person: how the last session began.
select
    sessions.* exclude (pages, events)
from sessions
semi join wanted on sessions.visitor_id = wanted.visitor_id
where sessions.bot_reason is null
qualify row_number() over (
    partition by sessions.visitor_id order by sessions.started_at desc, sessions.session_id asc
) = 1
order by sessions.visitor_id;
