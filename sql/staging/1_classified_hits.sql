-- One row per request or event, with its page's name and the kind that the row itself shows.
-- `corrections` holds what only a visitor's other requests can tell.
select
    *,
    page_name(page, query, route_id) as page_name,
    case
        when event is not null then 'event'
        when status >= 400 or status < 200 then 'error'
        when status between 300 and 399 and status != 304 then 'redirect'
        when purpose = 'prefetch' then 'prefetch'
        when page is null or method != 'GET' or is_excluded_page(page, host) then 'other'
        when is_included_page(page, host) then 'pageview'
        when extension_of(page) in (
            'css', 'js', 'mjs', 'map', 'wasm', 'webmanifest', 'png', 'jpg', 'jpeg', 'gif', 'svg',
            'ico', 'webp', 'avif', 'bmp', 'woff', 'woff2', 'ttf', 'otf', 'eot', 'mp3', 'mp4',
            'webm', 'ogg', 'wav', 'mov', 'm3u8', 'swf', 'htc'
        ) then 'asset'
        when purpose is not null or status in (204, 206) then 'other'
        -- A tracker reports pages only, so its paths need no second-guessing.
        when method is null and status is null then 'pageview'
        when extension_of(page) in (
            'xml', 'json', 'rss', 'atom', 'txt', 'pdf', 'zip', 'gz', 'csv', 'exe', 'dmg', 'axd',
            'ashx', 'asmx'
        ) then 'other'
        when has_match(
            page,
            '^/(api|wp-json)(/|$)|^/(health(z|check)?|readyz|livez)$'
            || '|^/(\.well-known|cdn-cgi|_next)/|/wp-admin/load-'
            || '|/(graphql|feed|rss2?|atom|trackback|(xmlrpc|wp-cron|admin-ajax)\.php)$'
        ) then 'other'
        else 'pageview'
    end as kind
from hits;
