-- One row per way of meeting a goal and name that it could be given, for the commonest names.
with named as (
    select
        case kind when 'pageview' then 'reach' else kind end as way,
        case kind when 'pageview' then page when 'event' then name else name || ' ' || page end
            as spelling
    from actions
    where day >= $first_day
    union all
    select
        'landing' as way,
        entry_page as spelling
    from sessions
    where day >= $first_day and is_landing and bot_reason is null
    union all
    select
        'event' as way,
        event as spelling
    from hits
    where day >= $first_day and event is not null
)

select
    way,
    regexp_replace(spelling, '#[0-9a-f]{8}$', '') as name
from named
where spelling is not null
group by way, name
qualify row_number() over (partition by way order by count(*) desc, name asc) <= 2000
order by count(*) desc, name asc;
