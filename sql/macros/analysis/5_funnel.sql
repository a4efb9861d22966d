-- One row per step, and per value of the attribute `by` if one is given: the people's sessions
-- that reached the step, after the steps before it.
-- noqa: disable=PRS,RF02,RF06
create macro funnel(steps, first_day := '-infinity', last_day := 'infinity', "by" := null) as table
    with numbers as (select generate_subscripts(steps, 1) as step),

    -- An action may be several of the steps, but takes a session only one step further.
    matched as (
        select
            day,
            session_id,
            step,
            list_transform(steps, lambda wanted: meets_step(kind, name, page, wanted)) as meets
        from actions
        where day between first_day::date and last_day::date and list_contains(meets, true)
    ),

    progress as (
        select
            day,
            session_id,
            list_reduce(
                list(meets order by step), lambda done, met: done + (met[done + 1] is true)::int, 0
            ) as furthest_step
        from matched
        group by day, session_id
    ),

    segments as (
        select * from query(landings_with("by"))
        where day between first_day::date and last_day::date
    ),

    counted as (
        select
            segments.segment,
            progress.furthest_step,
            count(*) as session_count
        from progress
        left join segments using (day, session_id)
        where progress.furthest_step > 0
        group by all
        -- Without `by`, a funnel that nobody entered still has its steps.
        union all
        select
            null as segment,
            0 as furthest_step,
            0 as session_count
        where "by" is null
    ),

    reached as (
        select
            counted.segment,
            numbers.step,
            steps[numbers.step] as page,
            sum(counted.session_count * (numbers.step <= counted.furthest_step)::int)::bigint
                as sessions,
            sessions
            / nullif(lag(sessions) over (partition by counted.segment order by numbers.step), 0)
                as share_of_previous
        from counted
        cross join numbers
        group by counted.segment, numbers.step
        order by counted.segment, numbers.step
    )

    select columns(lambda title: title != 'segment' or "by" is not null)
    from reached;
