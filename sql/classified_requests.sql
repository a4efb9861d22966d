-- One row per request, with its kind. This is the one definition of a page view.
select
    *,
    case
        when status >= 400 or status < 200 then 'error'
        when status between 300 and 399 and status != 304 then 'redirect'
        when purpose = 'prefetch' then 'prefetch'
        when page is null or method != 'GET' or is_excluded_page(page, host) then 'other'
        when is_included_page(page, host) then 'pageview'
        when
            regexp_matches(
                page,
                '(?i)\.(css|m?js|map|png|jpe?g|gif|svg|ico|webp|avif|bmp|woff2?|ttf|otf|eot|'
                || 'mp[34]|webm|og[gv]|wav|mov|m3u8|swf|wasm|webmanifest)$'
            )
            then 'asset'
        when purpose is not null or status in (204, 206) then 'other'
        -- A tracker reports pages only, so its paths need no second-guessing.
        when method is null and status is null then 'pageview'
        when
            regexp_matches(
                page,
                '(?i)\.(xml|json|rss|atom|txt|pdf|zip|gz|csv|exe|dmg|axd|ashx|asmx)$|'
                || '/(feed|rss2?|atom|trackback|graphql)$|'
                || '^/(api|wp-json|_next|cdn-cgi|\.well-known)(/|$)|'
                || '/(xmlrpc|wp-cron|admin-ajax|load-scripts|load-styles)\.php$|'
                || '^/(healthz?|healthcheck|readyz|livez)$'
            )
            then 'other'
        else 'pageview'
    end as kind
from requests;
