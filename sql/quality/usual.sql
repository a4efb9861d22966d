-- One row per site and flag: what is usual by $hours into a day. Each figure is a median, both
-- of the $recent_days and of the $alike_days, and then the more lenient of the two.
with periods as (
    select
        'recent' as period,
        unnest($recent_days::date[]) as day
    union all
    select
        'alike' as period,
        unnest($alike_days::date[]) as day
),

daily as (
    select
        day,
        source,
        site,
        flag,
        sum(applying) filter (hour < $hours) as applying,
        sum(holding) filter (hour < $hours) as holding,
        sum(holding) / any_value(source_requests) as per_request
    from profile
    group by all
),

watched as (
    select distinct
        source,
        site,
        flag
    from daily
),

medians as (
    select
        source,
        site,
        flag,
        periods.period,
        median(coalesce(daily.holding, 0)) as visitors,
        median(daily.holding / daily.applying) as median_share,
        median(daily.per_request) as per_request
    from periods
    cross join watched
    left join daily using (day, source, site, flag)
    group by all
)

select
    source,
    site,
    flag,
    min(visitors) as visitors,
    min(median_share) as lowest_share,
    max(median_share) as highest_share,
    min(per_request) as per_request
from medians
group by all
having count(median_share) > 0
order by all;
