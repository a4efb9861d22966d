-- One row per visitor taken for a machine on the evidence of the whole day, with the first of
-- the $reasons that applies.
with agentless as (
    -- A missing agent says something only where agents are logged for most requests.
    select visitor_id
    from requests
    where
        user_agent is null
        and (source, host, server) in (
            select (named.source, named.host, named.server) from requests as named
            group by named.source, named.host, named.server
            having count(named.user_agent) > 0.8 * count(*) and count(named.address_id) > 0
        )
),

accused as (
    select
        visitor_id,
        'excluded' as bot_reason
    from excluded_visitors
    union all
    select
        visitor_id,
        'declared' as bot_reason
    from declared_visitors
    union all
    select
        visitor_id,
        'no agent' as bot_reason
    from agentless
    union all
    select
        visitor_id,
        'crawler address' as bot_reason
    from crawler_aliases
    union all
    select
        visitor_id,
        'probing' as bot_reason
    from probing_visitors
    union all
    select
        visitor_id,
        'rotating agents' as bot_reason
    from agent_rotators
    union all
    select
        visitor_id,
        'referrer spam' as bot_reason
    from spam_visitors
)

select
    visitor_id,
    arg_min(bot_reason, list_position($reasons, bot_reason)) as bot_reason
from accused
where list_contains($reasons, bot_reason)
group by visitor_id
order by visitor_id;
