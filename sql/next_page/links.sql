-- One row per context and link that is likely after it. A context is a host, with the last page,
-- the last two or neither. One that leads to no link has a row too.
-- A link's probability is its `share`, plus `backoff` times its probability in the shorter context.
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

links as (
    select
        counts.host,
        counts.previous_page,
        counts.page,
        counts.next_page,
        counts.cases,
        offered.url
    from counts
    inner join offered on counts.host = offered.host and counts.next_page = offered.page
)

select
    contexts.host,
    contexts.previous_page,
    contexts.page,
    contexts.backoff,
    links.next_page,
    links.url,
    (links.cases - $discount) / contexts.weight as share
from contexts
left join links
    on
        contexts.host = links.host
        and contexts.previous_page is not distinct from links.previous_page
        and contexts.page is not distinct from links.page
qualify
    row_number() over (
        partition by contexts.host, contexts.previous_page, contexts.page
        order by links.cases desc, links.next_page asc
    ) <= $most_links
order by
    contexts.weight desc,
    contexts.host asc,
    contexts.previous_page asc nulls first,
    contexts.page asc nulls first,
    links.next_page asc;
