-- One row per referring host, in logs that do not name their own host: how many requests it
-- refers after a visitor's first. Assets and later pages are referred by the site itself.
with early_requests as (
    select
        referrer,
        row_number() over (partition by visitor_id order by occurred_at, position) > 1 as follows
    from requests
    where
        host is null
        and occurred_at <= (select min(whole.occurred_at) from requests as whole)
        + to_seconds($seconds)
)

select
    lower(regexp_extract(referrer, '//([^/:]+)', 1)) as referring_host,
    count(*) filter (follows) as follow_ups
from early_requests
group by referring_host
having referring_host != '' and 2 * follow_ups > count(*);
