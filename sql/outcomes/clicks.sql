-- One row per landing, for the goal click.
select
    session_id,
    visitor_id,
    clicked as reached,
    null::timestamptz as reached_at,
    null::integer as reached_step,
    null::double as value
from sessions
where is_landing and bot_reason is null;
