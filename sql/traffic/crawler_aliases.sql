-- One row per visitor at an address from which a declared crawler also works on the same site.
-- An address with more than two other visitors is taken for an office or a carrier.
with neighbours as (
    select distinct
        source,
        host,
        address_id,
        visitor_id
    from requests
    where
        exists (
            select 1 from declared_visitors as declared
            where
                declared.crawls
                and declared.address_id = requests.address_id
                and declared.source is not distinct from requests.source
                and declared.host is not distinct from requests.host
        )
        and visitor_id not in (select declared.visitor_id from declared_visitors as declared)
)

select visitor_id
from neighbours
qualify count(*) over (partition by source, host, address_id) <= 2;
