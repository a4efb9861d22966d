-- One row per page view that comes within seconds of the page that refers to it, and that no
-- request refers to in turn. A prefetch looks like this, as it is never rendered.
with page_views as (
    select
        visitor_id,
        occurred_at,
        page,
        position,
        referring_page(referrer) as came_from,
        contains(user_agent, 'Firefox/') as is_firefox
    from classified_requests
    where $has_assets and kind = 'pageview'
),

rendered as (
    select distinct
        visitor_id,
        referring_page(referrer) as page
    from requests
    where $has_assets and referrer is not null
),

silent as (
    select page_views.*
    from page_views
    anti join rendered using (visitor_id, page)
    where page_views.came_from is not null
)

select
    silent.visitor_id,
    silent.position,
    silent.is_firefox
from silent
asof join page_views as earlier
    on
        silent.visitor_id = earlier.visitor_id
        and silent.came_from = earlier.page
        and silent.occurred_at >= earlier.occurred_at
where silent.occurred_at - earlier.occurred_at <= interval 30 second
order by all;
