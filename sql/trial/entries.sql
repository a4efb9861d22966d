-- One row per host at which people land, with its commonest entry page.
select
    host,
    mode(entry_page) as page,
    count(*) / sum(count(*)) over () as share_of_sessions
from sessions
where bot_reason is null
group by host
order by share_of_sessions desc
limit 50;
