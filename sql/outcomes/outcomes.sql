-- One row per landing of a named goal, with whether and when its session met the goal.
with landed as not materialized (
    select * from sessions
    where is_landing and bot_reason is null and starts_goal(entry_page, host)
),

candidates as (
    select
        *,
        (kind = 'event' and list_contains($events::varchar[], name))
        or (kind = 'request' and requests_goal(name, page, host))
        or (kind = 'pageview' and step > 1 and requests_goal('GET', page, host)) as is_direct
    from actions
    where is_direct or (kind = 'pageview' and step > 1 and reaches_goal(page, host))
),

met as (
    select
        session_id,
        min(candidates.occurred_at) as reached_at,
        min(candidates.step) as reached_step,
        sum(candidates.value order by candidates.step) as value
    from candidates
    inner join landed using (session_id)
    -- A reload of the first page reaches nothing.
    where
        candidates.is_direct
        or candidates.page != landed.entry_page
        or candidates.host is distinct from landed.host
    group by session_id
)

select
    session_id,
    landed.visitor_id,
    case
        when landed.is_anonymous then null
        when met.reached_at is not null then true
        when epoch_us(landed.active_until) + $gap < $newest_microsecond then false
    end as reached,
    met.reached_at,
    met.reached_step,
    met.value
from landed
left join met using (session_id)
order by landed.visitor_id, session_id;
