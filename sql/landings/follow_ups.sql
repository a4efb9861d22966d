-- One row per referring host, in logs that do not name their own: how many of the requests
-- that it refers open no session. Assets and later pages are referred by the site itself.
with referred as (
    select
        referrer,
        count(*) as requests,
        0 as entries
    from requests
    where host is null and referrer is not null
    group by referrer
    union all
    select
        referrer,
        0 as requests,
        count(*) as entries
    from read_parquet($sessions_file, hive_partitioning = false)
    where host is null and referrer is not null
    group by referrer
)

select
    lower(regexp_extract(referrer, '//([^/:]+)', 1)) as referring_host,
    (sum(requests) - sum(entries))::bigint as follow_ups
from referred
group by referring_host
having referring_host != '' and sum(requests) >= 2 * sum(entries);
