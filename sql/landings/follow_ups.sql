-- One row per referring host, in logs that do not name their own host: how many requests it
-- refers after a visitor's first. Assets and later pages are referred by the site itself.
with start_of_day as (
    select min(occurred_at) + (max(occurred_at) - min(occurred_at)) * $share as ends_at
    from requests
),

early_requests as (
    select
        referrer,
        row_number() over (partition by visitor_id order by occurred_at, position) > 1 as follows
    from requests
    where host is null and occurred_at <= (select start_of_day.ends_at from start_of_day)
)

select
    lower(regexp_extract(referrer, '//([^/:]+)', 1)) as referring_host,
    count(*) filter (follows) as follow_ups
from early_requests
group by referring_host
having referring_host != '' and 2 * follow_ups > count(*);
