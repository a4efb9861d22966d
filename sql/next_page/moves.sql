-- One row per page, with the page before and the page after it, in the sampled visits of people.
-- A visit starts from ''. The next page is null where it ended or left the host.
with without_reloads as (
    select
        session_id,
        step,
        host,
        page
    from actions
    where kind = 'pageview' and visitor_id <= $last_visitor
    window in_order as (partition by session_id order by step)
    qualify
        page is distinct from lag(page) over in_order
        or host is distinct from lag(host) over in_order
),

moves as (
    select
        host,
        lag(page, 1, '') over in_order as previous_page,
        page,
        lead(host) over in_order as next_host,
        lead(page) over in_order as following_page
    from without_reloads
    window in_order as (partition by session_id order by step)
)

select
    host,
    previous_page,
    page,
    if(next_host is not distinct from host, following_page, null) as next_page,
    count(*) as cases
from moves
group by all
order by all;
