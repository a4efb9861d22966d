-- One row per page view, event or other request of a person's session that starts on the day.
select
    session_id,
    timeline.visitor_id,
    timeline.occurred_at,
    timeline.turn - sessions.entry_turn + 1 as step,
    case
        when timeline.is_pageview then 'pageview'
        when timeline.is_event then 'event'
        else 'request'
    end::enum('pageview', 'event', 'request') as kind,
    timeline.host,
    timeline.page,
    timeline.name,
    timeline.value
from timeline
inner join sessions using (session_id)
where sessions.bot_reason is null
order by timeline.visitor_id, session_id, step;
