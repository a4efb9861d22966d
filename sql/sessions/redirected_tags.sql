-- One row per session whose first page came by a redirect from a tagged link, with those tags.
with redirects as (
    select
        visitor_id,
        occurred_at,
        position,
        campaign_source,
        campaign_medium,
        campaign_name,
        click_tag
    from requests
    where
        -- A range lets the scan skip rows, which a list does not.
        status between 301 and 308 and status not in (304, 305, 306)
        and coalesce(campaign_source, campaign_medium, campaign_name, click_tag) is not null
)

select distinct on (timeline.session_id)
    timeline.session_id,
    redirects.campaign_source,
    redirects.campaign_medium,
    redirects.campaign_name,
    redirects.click_tag
from timeline
inner join redirects on timeline.visitor_id = redirects.visitor_id
where
    timeline.is_entry
    -- The browser follows at once.
    and epoch_us(timeline.occurred_at) - epoch_us(redirects.occurred_at) between 0 and 30000000
order by timeline.session_id asc, redirects.occurred_at desc, redirects.position desc;
