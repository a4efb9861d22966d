-- One row per entry page: where do people land, and do they go on?
select
    a_entry_page as entry_page,
    count(*) as landings,
    avg(clicked::int) as click_rate
from landings
group by entry_page
order by landings desc, entry_page asc
limit 20;
