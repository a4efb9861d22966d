-- One row per week of a first stored visit and later week: how many of those people came back?
with weeks as (
    select distinct
        visitor_id,
        date_trunc('week', day)::date as week_start
    from sessions
    where bot_reason is null and not is_anonymous
),

cohorts as (
    select
        week_start,
        min(week_start) over (partition by visitor_id) as first_week
    from weeks
)

select
    first_week,
    (week_start - first_week) // 7 as weeks_later,
    count(*) as visitors,
    visitors / max(visitors) over (partition by first_week) as share_of_first_week
from cohorts
group by first_week, weeks_later
order by first_week, weeks_later;
