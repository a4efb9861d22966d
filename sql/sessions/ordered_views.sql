-- One row per page view that can bear on the day's sessions, in order of visitor and time.
-- Only narrow columns are sorted; row_place leads back to the rest.
with page_views as not materialized (
    select
        visitor_id,
        session_key,
        epoch_us(occurred_at) as microsecond,
        occurred_at,
        position,
        row_place,
        host,
        full_page(page, query) as page
    from classified_requests
    where
        kind = 'pageview'
        and visitor_id between $first_visitor and $last_visitor
        and not (
            $drop_prefetches and (visitor_id, position) in (
                select (follower.visitor_id, follower.position)
                from silent_followers as follower
                where follower.is_firefox
            )
        )
),

up_late as (
    select visitor_id
    from requests
    where occurred_at >= $day_end - to_microseconds($gap) and occurred_at < $day_end
    union all
    select visitor_id
    from requests
    where session_key is not null and occurred_at >= $day_start and occurred_at < $day_end
),

relevant as (
    select * from page_views
    where occurred_at < $day_start - to_microseconds($gap) and session_key is not null
    union all
    select * from page_views
    where occurred_at >= $day_start - to_microseconds($gap) and occurred_at < $day_end
    union all
    select * from page_views
    where occurred_at >= $day_end and visitor_id in (select up_late.visitor_id from up_late)
)

select
    visitor_id,
    session_key,
    microsecond,
    row_place,
    host,
    page
from relevant
order by visitor_id, session_key, microsecond, position;
