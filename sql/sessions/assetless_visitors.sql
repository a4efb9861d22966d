-- One row per visitor of the day that shows no sign of a browser, and has no reason to have the
-- assets cached.
with unproven as (
    select * from asset_use
    where
        day = $day
        and not is_browser
        and visitor_id between $first_visitor and $last_visitor
),

known as (
    select visitor_id
    from asset_use
    where is_browser and visitor_id in (select unproven.visitor_id from unproven)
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

select visitor_id
from unproven
anti join known using (visitor_id)
anti join moved using (network, user_agent);
