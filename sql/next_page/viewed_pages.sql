-- One row per page of the window that is public and plainly viewed, for the most viewed.
select
    host,
    page,
    first(spelling order by referrals desc nulls last, spelling asc) as spelling
from next_page_uses
group by host, page
having
    -- What is mostly posted to, or mostly redirects, is an action.
    sum(view_count) > sum(other_requests)
    -- What few have seen may be their own, like an order or a draft.
    and list_unique(flatten(list(visitors))) >= $fewest_visitors
order by sum(view_count) desc, host asc, page asc
limit $most_pages;
