-- One row per ordered page view, with the number of the row that opens its session.
-- The rows are already in order, so the windows stream instead of sorting.
with spaced as (
    select
        (row_number() over () - 1)::uinteger as view_number,
        microsecond - lag(microsecond) over () as idle,
        coalesce(trail != lag(trail) over (), true) or (trail >= 0 and idle > $gap) as opens
    from ordered_views
)

-- SQLFluff cannot parse a frame without an order.
select
    idle,
    opens,
    max(view_number * opens::uinteger) over (rows unbounded preceding) as first_view  -- noqa: PRS
from spaced;
