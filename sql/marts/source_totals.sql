-- One row per goal and channel, referrer or campaign, for the largest of each.
-- A search engine is one source, whichever country's domain it answers on.
with sources as (
    select
        session_id,
        visitor_id,
        attribute,
        case
            when
                attribute = 'referrer'
                and session_id in (
                    select kinds.session_id from landing_items as kinds
                    where kinds.attribute = 'referrer_kind' and kinds.name = 'search'
                )
                then regexp_replace(name, '^(?:.*?\.)??([^.]+)\.(?:com?\.)?[^.]+$', '\1')
            else name
        end as name
    from landing_items
    where attribute in ('channel', 'referrer', 'campaign') and name != '(missing)'
)

select
    outcomes.goal,
    sources.attribute,
    sources.name,
    round(count(*) * $scale)::bigint as landings,
    round(count(outcomes.reached) * $scale)::bigint as labelled,
    round(count(*) filter (where outcomes.reached) * $scale)::bigint as reached,
    round(coalesce(sum(outcomes.value), 0) * $scale, 2) as value
from sources
inner join outcomes on sources.session_id = outcomes.session_id
where outcomes.visitor_id <= $last_visitor
group by outcomes.goal, sources.attribute, sources.name
having count(distinct sources.visitor_id) >= $fewest_visitors
qualify
    row_number() over (
        partition by outcomes.goal, sources.attribute order by count(*) desc, sources.name asc
    ) <= 30
order by outcomes.goal, sources.attribute, sources.name;
