-- One row per session with page views after its first: what those were.
select
    session_id,
    list(page order by turn) as pages,
    count(*) as view_count,
    max(occurred_at) as ended_at,
    -- Some goal page differs from the first exactly if the lowest or the highest does.
    min(concat(host, page)) filter (is_goal_page(page, host)) as lowest_goal_page,
    max(concat(host, page)) filter (is_goal_page(page, host)) as highest_goal_page,
    avg(pause_seconds) as mean_pause,
    stddev_pop(pause_seconds) as pause_spread
from timeline
where is_pageview and not is_entry
group by session_id;
