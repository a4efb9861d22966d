-- One row per event or successful POST of people's, those with a value and the commonest first.
with ways as (
    select
        visitor_id,
        value,
        if(event is null, 'request', 'event') as way,
        coalesce(event, 'POST ' || regexp_replace(page, '/[0-9]+(/|$)', '/*\1', 'g')) as what
    from hits
    where event is not null or (method = 'POST' and status between 200 and 399)
)

select
    way,
    what,
    count(distinct visitor_id) as visitors,
    count(*) filter (value > 0) > 0 as has_value
from ways
where
    what is not null
    and visitor_id in (
        select sessions.visitor_id from sessions
        where sessions.bot_reason is null
    )
group by way, what
order by has_value desc, visitors desc, what asc
limit 12;
