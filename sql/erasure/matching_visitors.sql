-- One row per visitor who has a request with one of the pseudonyms, over all of their requests.
with matching as (
    select distinct visitor_id
    from requests
    where
        address_id = $address_id
        or subnet_id = $subnet_id
        or cookie_id = $cookie_id
        or list_contains($visitor_ids::bigint[], visitor_id)
)

select
    visitor_id,
    count(*) as requests,
    min(day) as first_day,
    max(day) as last_day,
    min(user_agent) as user_agent
from requests
semi join matching using (visitor_id)
group by visitor_id
order by count(*) desc, visitor_id asc;
