-- One row per step: the people's sessions that reached it, after the steps before it.
create macro funnel(steps, first_day := '-infinity', last_day := 'infinity') as table
    with progress as (
        select
            steps_done(pages, steps) as furthest_step,
            count(*) as session_count
        from sessions
        where bot_reason is null and day between first_day::date and last_day::date
        group by furthest_step
    ),

    numbers as (select generate_subscripts(steps, 1) as step),

    reached as (
        select
            numbers.step,
            coalesce(sum(progress.session_count), 0)::bigint as sessions
        from numbers
        left join progress on numbers.step <= progress.furthest_step
        group by numbers.step
    )

    select
        step,
        steps[step] as page,
        sessions,
        sessions / nullif(lag(sessions) over (order by step), 0) as share_of_previous
    from reached
    order by step;
