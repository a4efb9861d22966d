-- One row per page view that comes within seconds of the page that refers to it, with whether
-- anything refers to it in turn. Nothing refers to a prefetch, as it is never rendered.
with logged as not materialized (
    select
        *,
        referring_page(referrer) as came_from
    from classified_requests
    where $has_assets and status is not null
),

page_views as (
    select
        day,
        source,
        host,
        visitor_id,
        occurred_at,
        position,
        page,
        referrer,
        came_from,
        contains(user_agent, 'Firefox/') as is_firefox
    from logged
    where kind = 'pageview'
),

rendered as (
    select
        visitor_id,
        came_from as named_page,
        bool_or(kind = 'pageview' and came_from != page) as leads_on
    from logged
    where referrer is not null
    group by visitor_id, came_from
)

select
    later.day,
    later.source,
    later.host,
    later.visitor_id,
    later.occurred_at,
    later.position,
    later.is_firefox,
    -- A second arrival from another site's home page reads like a link on this one's.
    coalesce(later.came_from = '/' and later.referrer = earlier.referrer, false) as is_arrival,
    later.page = later.came_from as is_reload,
    (epoch_us(later.occurred_at) - epoch_us(earlier.occurred_at)) / 1e6 as delay_seconds,
    rendered.named_page is null as is_silent,
    coalesce(rendered.leads_on, false) as leads_on
from page_views as later
asof join page_views as earlier
    on
        later.visitor_id = earlier.visitor_id
        and later.came_from = earlier.page
        and later.occurred_at >= earlier.occurred_at
left join rendered
    on later.visitor_id = rendered.visitor_id and later.page = rendered.named_page
where later.referrer is not null and delay_seconds <= 30;
