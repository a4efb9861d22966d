-- One row per page, for the most viewed in the sampled visits of people.
with seen as (
    select
        visitor_id,
        unnest(pages) as page,
        generate_subscripts(pages, 1) as place,
        len(pages) as last_place
    from sessions
    where bot_reason is null and visitor_id <= $last_visitor
)

select
    page,
    round(count(*) * $scale)::bigint as view_count,
    round(count(*) filter (where place = 1) * $scale)::bigint as entries,
    round(count(*) filter (where place = last_place) * $scale)::bigint as exits
from seen
group by page
having count(distinct visitor_id) >= $fewest_visitors
order by view_count desc, page asc
limit 100;
