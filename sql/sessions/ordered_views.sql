-- One row per page view that can bear on the day's sessions, in order of trail and time.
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

relevant as (
    select * from page_views
    where occurred_at < $day_start - to_microseconds($gap) and session_key is not null
    union all
    select * from page_views
    where occurred_at >= $day_start - to_microseconds($gap) and occurred_at < $day_end
    union all
    select * from page_views
    where
        occurred_at >= $day_end
        and visitor_id in (select late_visitors.visitor_id from late_visitors)
)

select
    visitor_id,
    -- One value per visitor and given session id: a fourth sort key would double the time.
    xor(visitor_id, coalesce(session_key, 0)) as trail,
    microsecond,
    row_place,
    hash(host, page) as place,
    is_landing_page(page, host) as is_landing,
    is_goal_page(page, host) as meets_goal,
    page
from relevant
order by trail, microsecond, position;
