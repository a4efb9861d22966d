-- One row per visitor of a site that logs its assets who shows no sign of a browser, and has no
-- reason to have them cached.
with unproven as (
    select distinct
        requests.visitor_id,
        requests.network,
        requests.user_agent
    from requests
    inner join site_habits as habits
        on
            habits.logs_assets
            and requests.source is not distinct from habits.source
            and requests.host is not distinct from habits.host
    where
        requests.day = $day
        and requests.visitor_id between $first_visitor and $last_visitor
        and requests.visitor_id not in (
            select asset_use.visitor_id from asset_use
            where asset_use.is_browser
        )
),

-- A person's address changes, and the cache stays: this agent in this network was a person's.
moved as (
    select
        network,
        user_agent
    from asset_use
    semi join unproven using (network, user_agent)
    where asset_use.day < $day
    group by network, user_agent
    having avg(asset_use.fills_cache::int) > 0.5
)

select distinct unproven.visitor_id
from unproven
anti join moved using (network, user_agent);
