-- One row: how many people came, and the share of the sampled visits that one address made.
-- Visitors stand in where the source has no addresses.
with people as (
    select count(distinct visitor_id) as people
    from sessions
    where bot_reason is null
),

addresses as (
    select count(*) as visits
    from sessions
    where bot_reason is null and visitor_id <= $last_visitor
    group by coalesce(address_id, visitor_id)
),

busiest as (select coalesce(max(visits) / sum(visits), 0) as busiest_address_share from addresses)

select
    people.people,
    busiest.busiest_address_share
from people
cross join busiest;
