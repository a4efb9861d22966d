-- One row per visitor who has a request with one of the pseudonyms, over all of their requests.
with matching as (
    select distinct visitor_id
    from requests
    where list_has_any($ids::bigint[], [visitor_id, address_id, subnet_id, cookie_id, session_key])
)

select
    requests.visitor_id,
    count(*) as requests,
    min(requests.day) as first_day,
    max(requests.day) as last_day,
    min(requests.user_agent) as user_agent
from requests
semi join matching using (visitor_id)
group by requests.visitor_id
order by count(*) desc, requests.visitor_id asc;
