-- One row per distinct host, path and query, in order, with what the goal makes of it.
with named as (
    select
        host,
        full_page(page, query) as page
    from distinct_places
)

select
    page,
    coalesce(is_landing_page(page, host), false) as is_landing,
    coalesce(is_goal_page(page, host), false) as meets_goal
from named;
