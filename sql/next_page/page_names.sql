-- One row per distinct page, in their order, with its group or path, and its product.
-- A group is put in brackets, which tells it from the path prefixes and keeps it from being cut.
with grouped as (
    select
        page,
        page_group(split_part(page, '?', 1)) as page_group
    from distinct_pages
)

select
    if(list_contains($groups::varchar[], page_group), '[' || page_group || ']', page) as page_type,
    nullif(regexp_extract(page, $product::varchar, 1), '') as product
from grouped
