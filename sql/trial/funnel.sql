-- One row: how much is left at each stage, from lines to clicks.
with people as (
    select * from sessions
    where bot_reason is null
)

select
    (select coalesce(sum(files.lines), 0) from files)::bigint as lines,
    (select count(*) from requests) as requests,
    (select count(*) from pageviews) as "page views",  -- noqa: RF05
    coalesce(sum(people.pageview_count), 0)::bigint as "page views by people",  -- noqa: RF05
    count(*) as sessions,
    count(*) filter (people.is_landing) as landings,
    count(*) filter (people.is_landing and people.clicked) as clicks
from people;
