-- One row per page: what do people read most?
with viewed as (
    select unnest(pages) as page
    from sessions
    where bot_reason is null
)

select
    page,
    count(*) as pageviews
from viewed
group by page
order by pageviews desc, page asc
limit 20;
