-- One row per event that names an order.
select
    day,
    visitor_id,
    occurred_at,
    position,
    event,
    order_id
from hits
where order_id is not null and event is not null
order by all;
