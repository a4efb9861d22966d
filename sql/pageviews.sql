-- One row per page view.
select
    day,
    occurred_at,
    visitor_id,
    host,
    full_page(page, query) as page,
    page_group(full_page(page, query), host) as page_group,
    method,
    status,
    referrer,
    user_agent
from classified_requests
where kind = 'pageview';
