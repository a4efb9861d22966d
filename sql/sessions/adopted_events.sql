-- One row per event whose session id no request of its visitor shares, as when a server sends it
-- without one, with the id of the visitor's last request within the gap.
with strays as (
    select
        visitor_id,
        occurred_at,
        hit_key(occurred_at, position, stretch_id) as hit_key
    from hits
    where
        event is not null
        and visitor_id between $first_visitor and $last_visitor
        and not exists (
            select 1 from requests
            where
                requests.visitor_id = hits.visitor_id
                and requests.session_key is not distinct from hits.session_key
        )
)

select distinct on (strays.visitor_id, strays.hit_key)
    strays.visitor_id,
    strays.hit_key,
    requests.session_key
from strays
inner join requests on strays.visitor_id = requests.visitor_id
where epoch_us(strays.occurred_at) - epoch_us(requests.occurred_at) between 0 and $gap
order by
    strays.visitor_id asc, strays.hit_key asc, requests.occurred_at desc, requests.position desc;
