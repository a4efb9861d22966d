-- One row per context and link that is likely after it. A context is a host, with the last page,
-- the last two or neither. One that leads to no link has a row too.
-- A link's probability is its `own_part`, plus `backoff` times that in the shorter context.
with counts as (
    select
        host,
        previous_page,
        page,
        next_page,
        sum(cases) as cases
    from next_page_moves
    group by grouping sets (
        (host, next_page), (host, page, next_page), (host, previous_page, page, next_page)
    )
),

contexts as (
    select
        host,
        previous_page,
        page,
        sum(cases) + $strength as weight,
        ($strength + $discount * count(*)) / weight as backoff
    from counts
    group by host, previous_page, page
    order by weight desc, host asc, previous_page asc nulls first, page asc nulls first
    limit $most_contexts
),

offered_counts as (
    select
        counts.*,
        offered.url
    from counts
    inner join offered
        on counts.host is not distinct from offered.host and counts.next_page = offered.page
),

links as (
    select
        *,
        cases - $discount as discounted
    from offered_counts
    qualify
        row_number() over (
            partition by host, previous_page, page order by cases desc, next_page asc
        ) <= $most_links
)

select
    contexts.host,
    contexts.previous_page,
    contexts.page,
    contexts.backoff,
    links.next_page,
    links.url,
    links.discounted / contexts.weight as own_part
from contexts
left join links
    on
        contexts.host is not distinct from links.host
        and contexts.previous_page is not distinct from links.previous_page
        and contexts.page is not distinct from links.page
order by
    contexts.weight desc,
    contexts.host asc,
    contexts.previous_page asc nulls first,
    contexts.page asc nulls first,
    links.next_page asc;
