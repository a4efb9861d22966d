-- One row per ordered page view, with the number of the row that opens its session.
-- The rows are already in order, so the windows stream instead of sorting.
with spaced as (
    select
        rowid as view_number,
        visitor_id,
        session_key,
        microsecond,
        row_place,
        hash(host, page) as place,
        is_landing_page(page, host) as is_landing,
        is_goal_page(page, host) as meets_goal,
        microsecond - lag(microsecond) over () as idle,
        visitor_id != lag(visitor_id, 1, -1) over ()
        or coalesce(session_key, -1) != coalesce(lag(session_key) over (), -1)
        or (session_key is null and idle > $gap) as opens
    from ordered_views
)

-- SQLFluff cannot parse a frame without an order.
select
    visitor_id,
    session_key,
    microsecond,
    row_place,
    place,
    is_landing,
    meets_goal,
    idle,
    opens,
    max(case when opens then view_number else 0 end)
        over (rows unbounded preceding) as first_view  -- noqa: PRS
from spaced;
