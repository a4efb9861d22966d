-- One row per session of a person with two page views or more.
select
    session_id,
    visitor_id,
    pages
from sessions
where bot_reason is null and pageview_count > 1;
