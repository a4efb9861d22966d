-- One row per visitor on a day with assets: what it asked for beside pages.
with marked as (
    select
        *,
        asked_for = 'asset' or purpose = 'resource' as is_asset,
        is_asset and kind in ('asset', 'other')
        and not has_match(page, '(?i)favicon|apple-touch-icon') as is_shown
    from classified_requests
    where $has_assets and status is not null
)

select
    day,
    visitor_id,
    min(network) as network,
    min(user_agent) as user_agent,
    coalesce(bool_or(is_shown and has_match(page, '(?i)\.(css|m?js)$')), false) as loads_code,
    coalesce(bool_or(is_shown), false) as loads_assets,
    loads_assets and bool_or(kind = 'pageview')
    and visitor_id not in (select suspects.visitor_id from suspects) as fills_cache,
    -- A browser whose assets are cached or come from elsewhere still asks for the icon, and for
    -- those that are missing. So do scrapers, but they follow no link.
    loads_assets or coalesce(bool_or(is_asset) and count(referrer) > 0, false) as is_browser
from marked
group by day, visitor_id
order by visitor_id;
