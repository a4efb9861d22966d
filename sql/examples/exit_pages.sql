-- One row per page: where do visits of several pages end?
select
    exit_page,
    count(*) as exits
from sessions
where bot_reason is null and pageview_count > 1
group by exit_page
order by exits desc, exit_page asc
limit 20;
