-- One row per missing page and the page that links to it: what should be mended first?
select
    page,
    referrer,
    count(distinct visitor_id) as visitors
from requests
where status = 404 and referrer is not null
group by page, referrer
order by visitors desc, page asc
limit 20;
