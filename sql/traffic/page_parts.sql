-- One row per request with which a page fetches a part of itself, like /post?related=1: one query,
-- added to several paths, that as a rule follows within seconds. People take longer over ?page=2.
with own_queries as (
    select
        day,
        source,
        host,
        visitor_id,
        occurred_at,
        position,
        page,
        route_id
    from requests
    where route_id is not null and status in (200, 304) and referring_page(referrer) = page
),

delays as (
    select
        source,
        host,
        page,
        route_id,
        lag(route_id) over same_page is null and referring_page(referrer) = page as is_added,
        epoch(occurred_at - lag(occurred_at) over same_page) as delay_seconds
    from requests
    where
        status in (200, 304)
        and visitor_id not in (select suspects.visitor_id from suspects)
        and (visitor_id, page) in (select (own.visitor_id, own.page) from own_queries as own)
    window same_page as (partition by visitor_id, page order by occurred_at, position)
),

automatic as (
    select
        source,
        host,
        route_id
    from delays
    where is_added and delay_seconds is not null
    group by source, host, route_id
    having count(distinct page) >= 2 and count(*) >= 3 and median(delay_seconds) <= 10
)

select * exclude (page, route_id)
from own_queries
where (source, host, route_id) in (
    select (automatic.source, automatic.host, automatic.route_id) from automatic
);
