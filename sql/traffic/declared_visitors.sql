-- One row per visitor, site and address whose user agent declares a machine.
select
    visitor_id,
    source,
    host,
    address_id,
    -- Feed readers, scripts and link previews run at people's own addresses; crawlers do not.
    bool_or(
        kind != 'other'
        and has_match(user_agent, '(?i)bot|crawl|spider|scan')
        and not has_match(user_agent, '(?i)facebot twitterbot|preview')
    ) as crawls
from classified_requests
where user_agent in (select bot_agents.user_agent from bot_agents)
group by all;
