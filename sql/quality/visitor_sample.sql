-- One row per source, host and visitor of the day, with what the default checks watch.
-- A flag is null where it does not apply. $last_visitor is the highest in `sources`, given as a
-- constant so that row groups are skipped.
with visitors as (
    select
        sources.source,
        hits.host,
        hits.visitor_id,
        sources.source_requests,
        sources.weight,
        (epoch_us(min(hits.occurred_at)) - $day_start) // 3600000000 as hour,  -- noqa: RF02
        max(hits.status) >= 500 as met_server_error,
        count_if(hits.is_anonymous is true) > 0 as is_anonymous,
        count(hits.address_id) > 0 as has_address,
        count(hits.cookie_id) > 0 as has_cookie,
        count(hits.session_key) > 0 as has_session_id,
        count(hits.user_agent) > 0 as has_user_agent
    from hits
    inner join sources on coalesce(hits.source, 0) = sources.source
    where
        hits.visitor_id <= $last_visitor  -- noqa: RF02
        and hits.visitor_id <= sources.last_visitor
    group by all
),

judged as (
    select
        visitor_id,
        host,
        count(bot_reason) = count(*) as is_bot,
        min(bot_reason) as bot_reason
    from sessions
    where visitor_id <= $last_visitor
    group by all
),

landed as (
    select
        visitor_id,
        count(columns('^a_')) > 0
    from landings
    where visitor_id <= $last_visitor
    group by visitor_id
)

select
    visitors.* exclude (visitor_id),  -- noqa: RF02
    true as came,
    judged.is_bot,
    judged.bot_reason,
    landed.* exclude (visitor_id)  -- noqa: RF02
from visitors
left join judged
    on visitors.visitor_id = judged.visitor_id and visitors.host is not distinct from judged.host
left join landed on visitors.visitor_id = landed.visitor_id
order by visitors.source, visitors.host, visitors.visitor_id;
