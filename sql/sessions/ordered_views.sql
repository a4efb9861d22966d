-- One row per page view that can bear on the day's sessions, in order of trail and time.
-- The sort is twice as fast when all columns are keys and fit 32 bytes, so all else is looked up
-- afterwards, by row_place.
with page_views as not materialized (
    select
        visitor_id,
        session_key,
        occurred_at,
        position,
        list_extract($first_places, file_number) + file_row_number as row_place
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
    -- The visitor; or, below zero, one value per visitor and given session id. The id is shifted
    -- because it may be the visitor's too, and the two would cancel out.
    coalesce(-1 - xor(visitor_id, session_key >> 1), visitor_id) as trail,
    epoch_us(occurred_at) as microsecond,
    position,
    row_place::uinteger as row_place
from relevant
order by all;
