-- One row: the days that the requests fall on.
select
    min(day) as first_day,
    max(day) as last_day,
    count(distinct day) as days_with_requests
from requests;
