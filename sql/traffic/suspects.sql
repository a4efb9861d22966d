-- One row per visitor taken for a machine on the evidence of the whole day, with the best reason.
with agentless as (
    -- A missing agent says something only on a server that logs agents for most visitors.
    select visitor_id
    from requests
    where
        user_agent is null
        and server in (
            select named.server from requests as named
            group by named.server
            having count(named.user_agent) > 0.8 * count(*) and count(named.address_id) > 0
        )
),

accused as (
    select visitor_id, 1 as strength, 'excluded' as bot_reason from excluded_visitors
    union all
    select visitor_id, 2 as strength, 'declared' as bot_reason from declared_visitors
    union all
    select visitor_id, 3 as strength, 'no agent' as bot_reason from agentless
    union all
    select visitor_id, 4 as strength, 'crawler address' as bot_reason from crawler_aliases
    union all
    select visitor_id, 5 as strength, 'probing' as bot_reason from probing_visitors
    union all
    select visitor_id, 6 as strength, 'rotating agents' as bot_reason from agent_rotators
)

select
    visitor_id,
    arg_min(bot_reason, strength) as bot_reason
from accused
where $by_behaviour or strength <= 2
group by visitor_id
order by visitor_id;
