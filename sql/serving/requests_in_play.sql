-- One row per request or event of the day that bears on the file being scored: its own, unless
-- stored already; the stored ones of its visitors and addresses; and those of a sample of visitors.
with stored as (
    select hits.* from hits
    where
        hits.visitor_id <= $last_sampled
        or hits.visitor_id in (select given.visitor_id from given)
        or hits.address_id in (select given.address_id from given)
),

given_day as (
    select * from given
    where day = $day
)

select columns(lambda name: name not in ('file_number', 'file_row_number')) from stored
union all by name
select given_day.*
from given_day
anti join stored
    on
        given_day.visitor_id = stored.visitor_id
        and given_day.occurred_at = stored.occurred_at
        and given_day.page is not distinct from stored.page
        and given_day.event is not distinct from stored.event;
