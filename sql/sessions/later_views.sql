-- One row per session with page views after its first: what those were.
with viewed as (
    select
        *,
        case when is_goal_page(page, host) then concat(host, page) end as goal_page
    from timeline
    where is_pageview and not is_entry
)

select
    session_id,
    list(page order by turn)[:999] as pages,
    list(page order by turn)[-1] as exit_page,
    count(*) as view_count,
    max(occurred_at) as ended_at,
    -- Some goal page differs from the first exactly if the lowest or the highest does.
    min(goal_page) as lowest_goal_page,
    max(goal_page) as highest_goal_page,
    avg(pause_seconds) as mean_pause,
    stddev_pop(pause_seconds) as pause_spread
from viewed
group by session_id;
