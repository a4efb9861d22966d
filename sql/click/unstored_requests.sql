-- One row per request of the day in the file being scored, unless the warehouse has it already.
select given.*
from given
anti join requests
    on
        given.visitor_id = requests.visitor_id
        and given.occurred_at = requests.occurred_at
        and given.page is not distinct from requests.page
where given.day = $day;
