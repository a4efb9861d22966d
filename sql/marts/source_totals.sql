-- One row per goal and channel, referrer or campaign, for the largest of each.
-- A search engine is one source, whichever country's domain it answers on.
with named as (
    select
        session_id,
        visitor_id,
        a_channel as channel,
        a_campaign as campaign,
        case
            when a_referrer_kind = 'search'
                then regexp_replace(a_referrer, '^(?:.*?\.)??([^.]+)\.(?:com?\.)?[^.]+$', '\1')
            else a_referrer
        end as referrer
    from landings
    where visitor_id <= $last_visitor
),

labelled as (
    select
        named.*,
        outcomes.goal,
        outcomes.reached,
        outcomes.value
    from named
    inner join outcomes on named.session_id = outcomes.session_id
    where outcomes.visitor_id <= $last_visitor
)

select
    goal,
    attribute,
    name,
    round(count(*) * $scale)::bigint as landings,
    round(count(reached) * $scale)::bigint as labelled,
    round(count(*) filter (where reached) * $scale)::bigint as reached,
    round(coalesce(sum(value), 0) * $scale, 2) as value
from labelled
unpivot (name for attribute in (channel, campaign, referrer))
group by goal, attribute, name
having count(distinct visitor_id) >= $fewest_visitors
qualify row_number() over (partition by goal, attribute order by count(*) desc, name asc) <= 30
order by goal, attribute, name;
