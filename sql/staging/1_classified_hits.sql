-- One row per request or event, with its page's name and the kind that the row itself shows.
-- `corrections` holds what only a visitor's other requests can tell.
with targets as (
    select
        *,
        page_name(page, query, route_id) as page_name,
        -- What was asked for, whatever the answer and the occasion.
        case
            when page is null or method != 'GET' or is_excluded_page(page, host) then 'other'
            when is_included_page(page, host) then 'pageview'
            when coalesce(purpose, '') != 'page' and has_match(
                page,
                '(?i)\.(css|m?js|map|wasm|webmanifest|png|jpe?g|gif|svg|ico|webp|avif|bmp|woff2?|'
                || 'ttf|otf|eot|mp[34]|webm|ogg|wav|mov|m3u8|mpd|m4s|ts|vtt|swf|htc)$'
            ) then 'asset'
            when purpose in ('resource', 'frame', 'download') or status in (204, 206) then 'other'
            -- A tracker reports pages only, so its paths need no second-guessing.
            when method is null and status is null then 'pageview'
            when coalesce(purpose, '') != 'page' and is_file(page) then 'other'
            when has_match(
                page,
                '^/(api|wp-json)(/|$)|^/(health(z|check)?|readyz|livez)$'
                || '|^/(\.well-known|cdn-cgi|_next)/|/wp-admin/load-|\.(axd|ashx|asmx)$'
                || '|/(graphql|feed|rss2?|atom|trackback|(xmlrpc|wp-cron|admin-ajax)\.php)$'
            ) then 'other'
            else 'pageview'
        end as asked_for
    from hits
)

select
    *,
    case
        when event is not null then 'event'
        when status >= 400 or status < 200 then 'error'
        when status between 300 and 399 and status != 304 then 'redirect'
        when purpose = 'prefetch' then 'prefetch'
        else asked_for
    end as kind
from targets;
