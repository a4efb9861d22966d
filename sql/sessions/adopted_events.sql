-- One row per event whose session id no request of its visitor shares, as when a server sends it
-- without one, with the id of the visitor's last request within the gap.
with sent as (
    select
        visitor_id,
        session_key,
        occurred_at,
        hit_key(occurred_at, position, stretch_id) as hit_key
    from hits
    where event is not null and visitor_id between $first_visitor and $last_visitor
),

asked as (
    select
        visitor_id,
        session_key,
        occurred_at,
        position
    from requests
    where visitor_id in (select sent.visitor_id from sent)
),

strays as (
    select * from sent
    where not exists (
        select 1 from asked
        where
            asked.visitor_id = sent.visitor_id
            and asked.session_key is not distinct from sent.session_key
    )
)

select distinct on (strays.visitor_id, strays.hit_key)
    strays.visitor_id,
    strays.hit_key,
    asked.session_key
from strays
inner join asked on strays.visitor_id = asked.visitor_id
where epoch_us(strays.occurred_at) - epoch_us(asked.occurred_at) between 0 and $gap
order by strays.visitor_id asc, strays.hit_key asc, asked.occurred_at desc, asked.position desc;
