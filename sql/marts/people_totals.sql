-- One row: how many people came, and the share of the sampled visits that one address made.
-- Visitors stand in where the source has no addresses.
with addresses as (
    select count(*) as visits
    from sessions
    where bot_reason is null and visitor_id <= $last_visitor
    group by coalesce(address_id, visitor_id)
)

select
    (select count(distinct s.visitor_id) from sessions as s where s.bot_reason is null) as people,
    coalesce(max(visits) / sum(visits), 0) as busiest_address_share
from addresses;
