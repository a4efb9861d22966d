-- One row per visit, as an earlier visit of a landing that is yet to come. It stands in for
-- features/earlier_visits.sql. Given a former first day, it has only visitors who lost a visit.
with lost as (
    select visitor_id from visits
    where day >= $former_first_day and day < $first_day
),

all_over as not materialized (
    select
        visitor_id as history_id,
        *,
        true as is_over,
        null::bigint as hours_ago,
        null::boolean as ended_on_this_page,
        null::boolean as began_on_this_host
    from recent_visits
)

select * from all_over
where $former_first_day is null
union all
select all_over.* from all_over
semi join lost on all_over.visitor_id = lost.visitor_id;
