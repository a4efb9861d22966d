-- One row per event that is no page view.
select
    day,
    occurred_at,
    visitor_id,
    classified_hits.event as name,
    classified_hits.host,
    classified_hits.page_name as page,
    case when corrections.kind is null then classified_hits.value end as value,
    classified_hits.order_id,
    corrections.kind is not null as is_repeat
from classified_hits
left join corrections using (day, visitor_id, occurred_at, position)
where classified_hits.event is not null;
