-- One row per stored row that no later text has replaced, with what identifies it.
-- Logs of one reading store a line alike. Between readings, only `loose_id` can be compared.
with named as (
    select
        stored.*,
        logs.* exclude (stretch_id),
        if(stored.is_anonymous, null, stored.visitor_id) as visitor
    from stored
    inner join logs using (stretch_id)
    where stored.replaced_by is null
),

timed as (
    select
        *,
        hash(
            source_number,
            occurred_at,
            case known_by
                when 'visitor' then hash(visitor)
                when 'address' then hash(coalesce(address_id, visitor))
                -- Without an agent, time and page alone would fuse strangers.
                else hash(coalesce(user_agent, address_id::varchar, visitor::varchar))
            end
        ) as moment_id
    from named
)

select
    *,
    epoch_us(occurred_at) // 1000000 as second_number,
    hash(moment_id, page, event, status) as loose_id,
    hash(
        moment_id, page, event, status, visitor, host, query, route_id, method, referrer, order_id
    ) as row_id,
    hash(source_number, occurred_at, page, event, status, user_agent) as lookalike_id
from timed;
