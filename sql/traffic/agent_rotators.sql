-- One row per visitor at an address that asks for the same page or two under many user agents.
-- People behind one address load assets, or follow links.
with unreferred as (
    select address_id
    from requests
    where referrer is null and address_id is not null
    group by address_id
    having count(*) >= 20
),

rotating as (
    select address_id
    from classified_requests
    where address_id in (select unreferred.address_id from unreferred)
    group by address_id
    having
        count(distinct user_agent) >= 10
        and count(*) >= 2 * count(distinct user_agent)
        and count(distinct page) <= 2
        and count(referrer) = 0
        and count(cookie_id) = 0
        and count_if(kind = 'asset') = 0
)

select distinct visitor_id
from requests
where address_id in (select rotating.address_id from rotating);
