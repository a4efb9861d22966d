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

spaced as materialized (
    select
        * exclude (position),
        row_number() over in_order as turn,
        -- Other requests keep no session alive: an open tab may send them all day.
        first_value(case when is_pageview or is_event then occurred_at end ignore nulls)
            over in_order as first_active_at,
        lag(case when is_pageview or is_event then occurred_at end ignore nulls)
            over in_order as last_active_at,
        lag(case when is_pageview then occurred_at end ignore nulls) over in_order as last_view_at
    from narrowed
    window in_order as (
        partition by visitor_id, session_key order by occurred_at, position, hit_key
    )
),

marked as not materialized (
    select
        *,
        -- A session id that the source gives stands in for the gap.
        session_key is null and epoch_us(occurred_at) - epoch_us(last_active_at) > $gap as is_late
    from spaced
),

-- Few visitors come back after the gap, so joining their returns is cheaper than a second sort.
returns as (
    select
        visitor_id,
        session_key,
        occurred_at as returned_at,
        turn as first_turn,
        lead(turn, 1, 9223372036854775807) over (partition by visitor_id order by turn) as next_turn
    from marked
    where is_late and (is_pageview or is_event)
),

grouped as (
    select
        marked.*,
        coalesce(returns.returned_at, marked.first_active_at) as opened_at
    from marked
    left join returns
        on
            marked.visitor_id = returns.visitor_id
            and marked.session_key is not distinct from returns.session_key
            and marked.turn >= returns.first_turn
            and marked.turn < returns.next_turn
    where
        marked.is_pageview or marked.is_event
        or (marked.last_active_at is not null and not marked.is_late)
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
