-- One row per goal that has landings.
-- The design effect says how far a visitor's landings resemble each other; a sample shows that.
with totals as (
    select
        goal,
        count(*) as landings,
        count(reached) as labelled,
        count(*) filter (where reached) as reached,
        -- Sums of fractions depend on their order.
        sum(value order by value) filter (where value is not null) as value,
        coalesce(sum(value * value order by value) filter (where value > 0), 0) as value_squares
    from outcomes
    group by goal
),

visitors as (
    select
        goal,
        count(reached) as tries,
        count(*) filter (where reached) as hits
    from outcomes
    where visitor_id <= $last_visitor
    group by goal, visitor_id
),

moments as (
    select
        goal,
        sum(hits) / nullif(sum(tries), 0) as rate,
        sum(hits * hits) - rate * (2 * sum(hits * tries) - rate * sum(tries * tries)) as actual,
        sum(tries) * rate * (1 - rate) as if_independent
    from visitors
    group by goal
)

select
    totals.*,
    greatest(1, moments.actual / nullif(moments.if_independent, 0)) as design_effect
from totals
left join moments on totals.goal = moments.goal;
