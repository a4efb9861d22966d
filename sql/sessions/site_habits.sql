-- One row per source and host: what its recent days say of it. Each rule stays off until the
-- case is plain.
select
    source,
    host,
    -- Where a CDN or a cache serves the assets, most people fetch none from this server.
    -- Every page has code, but only some have images, so these must be loaded by nearly all.
    case
        when sum(searchers) >= 10
            then
                sum(searchers_with_code) > 0.5 * sum(searchers)
                or sum(searchers_with_assets) > 0.8 * sum(searchers)
        when sum(visitors) >= 20
            then
                sum(visitors_with_code) > 0.5 * sum(visitors)
                or sum(visitors_with_assets) > 0.8 * sum(visitors)
        else false
    end as logs_assets,
    -- Firefox alone prefetches rel=next links, so other browsers show what clicks look like.
    coalesce(
        sum(firefoxes_with_follower) >= 3
        and sum(firefoxes_with_follower) / sum(firefoxes)
        > 0.1 + 2 * sum(others_with_follower) / sum(other_browsers),
        false
    ) as invites_prefetches
from site_evidence
group by source, host;
