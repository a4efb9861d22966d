-- One row per ordered page view, with the number of the row that opens its session.
-- The rows are already in order, so the windows stream instead of sorting.
with spaced as (
    select
        * exclude (page),
        rowid as view_number,
        microsecond - lag(microsecond) over () as idle,
        trail != lag(trail, 1, -1) over () or (trail = visitor_id and idle > $gap) as opens
    from ordered_views
)

-- SQLFluff cannot parse a frame without an order.
select
    * exclude (view_number),
    max(case when opens then view_number else 0 end)
        over (rows unbounded preceding) as first_view  -- noqa: PRS
from spaced;
