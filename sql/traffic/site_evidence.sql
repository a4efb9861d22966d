-- One row per source and host: counts that tell whether it logs its assets and invites prefetches.
-- Visitors sent by a search engine are mostly people, with nothing cached.
with visitors as (
    select
        source,
        host,
        visitor_id,
        bool_or(has_match(referrer, '//(www\.)?(google|bing|duckduckgo)\.')) as searched,
        bool_or(contains(user_agent, 'Firefox/')) as is_firefox
    from classified_requests
    where kind = 'pageview' and status is not null and $has_assets
    group by source, host, visitor_id
),

described as (
    select
        visitors.*,
        asset_use.loads_code,
        asset_use.loads_assets,
        visitor_id in (
            select followers.visitor_id from followers
            where followers.is_silent
        ) as has_follower
    from visitors
    inner join asset_use using (visitor_id)
    anti join suspects using (visitor_id)
)

select
    source,
    host,
    count(*) as visitors,
    count(*) filter (loads_code) as visitors_with_code,
    count(*) filter (loads_assets) as visitors_with_assets,
    count(*) filter (searched) as searchers,
    count(*) filter (searched and loads_code) as searchers_with_code,
    count(*) filter (searched and loads_assets) as searchers_with_assets,
    count(*) filter (loads_code and is_firefox) as firefoxes,
    count(*) filter (loads_code and is_firefox and has_follower) as firefoxes_with_follower,
    count(*) filter (loads_code and not is_firefox) as other_browsers,
    count(*) filter (loads_code and not is_firefox and has_follower) as others_with_follower
from described
group by source, host
-- This outlives the day's visits, so it names no host that could point to one person.
having host is null or count(*) >= 3
order by source, host;
