-- One row per page view, event or other request that can bear on the day's sessions, with its
-- session and its turn among the visitor's rows.
with near_midnight as (
    select visitor_id
    from hits
    where
        day = $day
        and (
            session_key is not null
            or epoch_us(occurred_at) <= $day_start + $gap
            or epoch_us(occurred_at) >= $day_end - $gap
        )
),

relevant as (
    select * from classified_hits
    where day = $day
    union all
    select * from classified_hits
    where day != $day and visitor_id in (select near_midnight.visitor_id from near_midnight)
),

nearby as (
    select
        *,
        -- It finds the row again, so that the texts that only entries need are not sorted.
        hit_key(occurred_at, position, stretch_id) as hit_key
    from relevant
),

corrected as (
    select
        visitor_id,
        if(adopted.hit_key is null, nearby.session_key, adopted.session_key) as session_key,
        coalesce(corrections.seen_at, occurred_at) as occurred_at,
        hit_key,
        position,
        coalesce(corrections.kind, nearby.kind) as kind,
        nearby.host,
        coalesce(corrections.page, nearby.page_name) as page,
        nearby.method,
        nearby.event,
        nearby.value,
        nearby.order_id
    from nearby
    left join corrections using (visitor_id, occurred_at, position)
    left join adopted_events as adopted using (visitor_id, hit_key)
    where visitor_id between $first_visitor and $last_visitor
),

-- Sorting is the main cost, so rows are narrowed first.
narrowed as (
    select
        visitor_id,
        session_key,
        occurred_at,
        hit_key,
        position,
        host,
        page,
        value,
        kind = 'pageview' as is_pageview,
        kind = 'event' as is_event,
        order_id is not null as has_order,
        case when kind != 'pageview' then coalesce(event, method) end as name
    from corrected
    where kind in ('pageview', 'event') or may_meet_goal(kind, method, page)
),

spaced as (
    select
        * exclude (position),
        (row_number() over in_order)::integer as turn,
        -- Other requests keep no session alive: an open tab may send them all day.
        lag(case when is_pageview or is_event then occurred_at end ignore nulls)
            over in_order as last_active_at,
        lag(case when is_pageview then occurred_at end ignore nulls) over in_order as last_view_at
    from narrowed
    window in_order as (
        partition by visitor_id, session_key order by occurred_at, position, hit_key
    )
),

marked as (
    select
        *,
        -- A session id that the source gives stands in for the gap.
        last_active_at is null
        or (session_key is null and epoch_us(occurred_at) - epoch_us(last_active_at) > $gap)
            as opens
    from spaced
    where is_pageview or is_event or not opens
),

grouped as (
    select
        *,
        -- last_value would search back through the whole session for each of its rows.
        max(case when opens then occurred_at end) over (
            partition by visitor_id, session_key order by turn rows unbounded preceding
        ) as opened_at
    from marked
)

select
    session_id_of(visitor_id, session_key, epoch_us(opened_at)) as session_id,
    visitor_id,
    occurred_at,
    hit_key,
    turn,
    is_pageview,
    is_event,
    is_pageview and coalesce(last_view_at < opened_at, true) as is_entry,
    (epoch_us(occurred_at) - epoch_us(last_view_at)) / 1e6 as pause_seconds,
    host,
    page,
    name,
    value,
    has_order
from grouped;
