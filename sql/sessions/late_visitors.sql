-- One row per visitor whose session may go on into the next day.
select visitor_id
from requests
where occurred_at >= $day_end - to_microseconds($gap) and occurred_at < $day_end
union
select visitor_id
from requests
where session_key is not null and occurred_at >= $day_start and occurred_at < $day_end;
