-- One row per distinct page, with its group or path, and its product.
-- A group is put in brackets, which tells it from the path prefixes and keeps it from being cut.
with readable as (
    select
        page,
        -- The pseudonym of a query says nothing to a reader, and is no part of a product's id.
        regexp_replace(page, '#[0-9a-f]{8}$', '') as address,
        page_group(split_part(address, '?', 1)) as page_group
    from distinct_pages
)

select
    page,
    case
        when list_contains($groups::varchar[], page_group) then '[' || page_group || ']'
        when address = page or contains(address, '?') then address
        else address || '?*'
    end as page_type,
    nullif(regexp_extract(address, $product::varchar, 1), '') as product
from readable;
