-- One row per page that the sampled people asked for, with what tells whether it may be offered.
with uses as (
    select
        host,
        page,
        count(*) filter (where kind = 'pageview') as view_count,
        count(*) filter (where kind = 'request') as other_requests,
        min(distinct visitor_id, $fewest_visitors) filter (where kind = 'pageview') as visitors
    from actions
    where kind != 'event' and visitor_id <= $last_visitor
    group by all
),

referrers as (
    select
        referrer,
        count(*) as referrals
    from hits
    where visitor_id <= $last_visitor
    group by referrer
),

-- A page's name has lost its last slash or index file. Referrers still have them.
spellings as (
    select
        regexp_extract(referrer, '//[^/]*(/.*)', 1) as spelling,
        page_name(regexp_replace(spelling, '(.)/$', '\1'), null, null) as bare_page,
        sum(referrals)::bigint as referrals
    from referrers
    group by spelling
    qualify
        row_number() over (partition by bare_page order by sum(referrals) desc, spelling asc) = 1
)

select
    uses.host,
    uses.page,
    uses.view_count,
    uses.other_requests,
    uses.visitors,
    spellings.spelling,
    spellings.referrals
from uses
left join spellings on regexp_extract(uses.page, '^[^?#]*') = spellings.bare_page
order by uses.host, uses.page;
