-- One row per request of the day in the file being scored, unless the warehouse has it already.
with given_day as (
    select * from given
    where day = $day
)

select given_day.*
from given_day
anti join requests
    on
        given_day.visitor_id = requests.visitor_id
        and given_day.occurred_at = requests.occurred_at
        and given_day.page is not distinct from requests.page;
