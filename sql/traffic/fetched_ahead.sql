-- One row per page that was fetched before anyone asked for it, by a prefetch or a service worker,
-- with when it was shown: the time of the first request that names it as its referrer.
with scripts as (
    select distinct
        source,
        page
    from requests
    where status < 400 and has_match(page, '\.m?js$')
),

unasked as (
    select
        day,
        source,
        host,
        visitor_id,
        occurred_at,
        position,
        page,
        referrer,
        kind
    from classified_requests
    where
        $has_candidates
        and asked_for = 'pageview'
        and (
            kind = 'prefetch'
            or (
                kind = 'pageview' and has_match(referrer, '\.m?js$')
                and (source, referring_page(referrer)) in (
                    select (scripts.source, scripts.page) from scripts
                )
            )
        )
),

visits as (
    select
        classified.visitor_id,
        classified.occurred_at,
        classified.position,
        classified.host,
        classified.page,
        classified.kind,
        classified.asked_for,
        referring_host(classified.referrer) as came_from_host,
        referring_page(classified.referrer) as came_from,
        unasked.kind is not null as is_unasked
    from classified_requests as classified
    left join unasked using (visitor_id, occurred_at, position)
    where classified.visitor_id in (select own.visitor_id from unasked as own)
),

-- A page may prefetch its own link, which shows nothing.
fetches as (
    select
        visitor_id,
        page,
        occurred_at,
        min(position) as position,
        min(host) as own_host,
        min(came_from_host) as came_from_host,
        bool_and(is_unasked) as is_unasked
    from visits
    where kind = 'pageview' or (is_unasked and came_from is distinct from page)
    group by visitor_id, page, occurred_at
),

shown as (
    select
        fetches.visitor_id,
        fetches.occurred_at,
        fetches.position,
        min(naming.occurred_at) as seen_at
    from visits as naming
    asof join fetches
        on
            naming.visitor_id = fetches.visitor_id
            and naming.came_from = fetches.page
            and naming.occurred_at >= fetches.occurred_at
    where
        fetches.is_unasked
        -- A prerendered page loads its assets unseen, and marks them too.
        and (naming.kind != 'prefetch' or naming.asked_for = 'pageview')
        -- Another site's referrer is mostly a bare host, which reads like the home page.
        and (
            naming.came_from != '/'
            or naming.came_from_host in (fetches.own_host, fetches.came_from_host)
            or naming.asked_for = 'asset'
        )
    group by all
)

select
    unasked.day,
    unasked.source,
    unasked.host,
    visitor_id,
    occurred_at,
    position,
    unasked.kind = 'prefetch' as is_marked,
    shown.seen_at
from unasked
left join shown using (visitor_id, occurred_at, position);
