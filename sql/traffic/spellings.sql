-- One row per path that its site also serves in other letter case, with the commonest spelling.
with pages as (select distinct page from requests),

-- Paths alone are grouped fast, and few have a variant.
variants as (
    select unnest(list(page)) as page
    from pages
    group by lower(page)
    having count(*) > 1
),

counted as (
    select
        source,
        host,
        page,
        count(*) filter (coalesce(status, 200) in (200, 304)) as served,
        count(*) filter (status = 404) as missing
    from requests
    where page in (select variants.page from variants)
    group by source, host, page
),

folded as (
    select
        source,
        host,
        arg_max(page, (served, page)) as usual_page,
        list(page) filter (served > 0) as pages,
        -- People write links in lower case, and ASP ignores it. Elsewhere, /aB3 may not be /Ab3.
        bool_or(served > 0 and (page = lower(page) or lower(page) similar to '.*\.aspx?'))
            as is_one_page,
        bool_or(served > 0) and bool_or(served = 0 and missing > 0) as minds_case
    from counted
    group by source, host, lower(page)
    having count(*) > 1
)

select
    source,
    host,
    unnest(pages) as page,
    usual_page
from folded
qualify is_one_page and not bool_or(minds_case) over (partition by source, host);
