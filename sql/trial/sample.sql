-- One row for each of the first few page views, or of other requests if there are none.
select
    strftime(occurred_at, '%Y-%m-%d %H:%M:%S') as requested_at,
    method,
    host,
    left(page, 40) as page,
    status,
    left(referrer, 30) as referrer,
    left(user_agent, 40) as user_agent
from classified_requests
order by kind != 'pageview', occurred_at, position
limit 5;
