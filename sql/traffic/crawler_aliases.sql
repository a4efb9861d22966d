-- One row per visitor at an address from which a declared crawler also works.
-- An address with more than two other visitors is taken for an office or a carrier.
with neighbours as (
    select distinct
        address_id,
        visitor_id
    from requests
    where
        address_id in (
            select declared.address_id from declared_visitors as declared
            where declared.crawls
        )
        and visitor_id not in (select declared.visitor_id from declared_visitors as declared)
)

select visitor_id
from neighbours
qualify count(*) over (partition by address_id) <= 2;
