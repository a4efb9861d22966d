-- One row per page view or event of a drawn visit, up to the one that meets its goal.
with drawn_actions as (
    select
        actions.*,
        drawn.reached_step,
        first_value(concat(actions.host, actions.page)) over visit as entry
    from actions
    inner join drawn using (session_id)
    where actions.step >= 1 and actions.kind != 'request'
    window visit as (partition by session_id order by actions.step)
),

limited as (
    select
        *,
        min(occurred_at) over visit as started_at,
        -- The outcomes of the goal click name no step.
        min(step) filter (
            $is_click
            and kind = 'pageview'
            and is_goal_page(page, host)
            and concat(host, page) != entry
        ) over visit as click_step
    from drawn_actions
    where step <= $most_actions
    window visit as (partition by session_id)
)

select
    session_id,
    epoch(occurred_at - started_at) as seconds,
    page_group(page, host) as page,
    name as event_name
from limited
where step = 1 or coalesce(step < coalesce(reached_step, click_step), true)
order by session_id, step;
