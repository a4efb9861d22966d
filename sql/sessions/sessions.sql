-- One row per session that starts on the day, in order of visitor and start.
with entries as (
    select
        first_view,
        visitor_id,
        microsecond as start_microsecond,
        place,
        is_landing
    from marked_views
    where opens and microsecond >= epoch_us($day_start) and microsecond < epoch_us($day_end)
),

later_views as (
    select
        first_view,
        count(*) as later_count,
        max(microsecond) as end_microsecond,
        -- Some goal page differs from the first exactly if the lowest or the highest does.
        min(case when meets_goal then place end) as lowest_place,
        max(case when meets_goal then place end) as highest_place,
        avg(idle / 1e6) as mean_pause,
        stddev_pop(idle / 1e6) as pause_spread
    from marked_views
    where not opens
    group by first_view
),

joined as (
    select
        entries.*,
        later.mean_pause,
        later.pause_spread,
        suspects.bot_reason as visitor_reason,
        coalesce(later.later_count, 0) + 1 as pageview_count,
        coalesce(later.end_microsecond, entries.start_microsecond) as last_microsecond,
        later.lowest_place != entries.place or later.highest_place != entries.place as has_click
    from entries
    left join later_views as later on entries.first_view = later.first_view
    left join suspects on entries.visitor_id = suspects.visitor_id
)

select
    first_view,
    visitor_id,
    make_timestamptz(start_microsecond) as started_at,
    make_timestamptz(last_microsecond) as ended_at,
    pageview_count::integer as pageview_count,
    is_landing,
    case
        when has_click then true
        when last_microsecond + $gap < $newest_microsecond then false
    end as clicked,
    case
        when visitor_reason is not null or not $by_behaviour then visitor_reason
        when pageview_count >= 20 and mean_pause < 2 then 'rate'
        when pageview_count >= 10 and pause_spread < 0.1 * mean_pause then 'clockwork'
        when visitor_id in (select regular.visitor_id from regular_callers as regular)
            then 'clockwork'
        when pageview_count > 500 or last_microsecond - start_microsecond > 12 * 3600e6
            then 'endless'
        when $logs_assets and visitor_id not in (select asset_users.visitor_id from asset_users)
            then 'no assets'
    end as bot_reason
from joined
order by visitor_id, started_at, first_view;
