-- One row per page view.
with corrected as (
    select
        day,
        coalesce(corrections.seen_at, occurred_at) as occurred_at,
        visitor_id,
        classified.host,
        coalesce(corrections.page, classified.page_name) as page,
        classified.method,
        classified.status,
        classified.referrer,
        classified.user_agent
    from classified_requests as classified
    left join corrections using (day, visitor_id, occurred_at, position)
    where coalesce(corrections.kind, classified.kind) = 'pageview'
)

select
    day,
    occurred_at,
    visitor_id,
    host,
    page,
    page_group(page, host) as page_group,
    method,
    status,
    referrer,
    user_agent
from corrected;
