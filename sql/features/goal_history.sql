-- One row per landing whose visitor met the goal on an earlier visit.
with successes as (
    select
        session_id,
        visitor_id
    from outcomes
    where reached and goal = $goal
),

judged as (
    select
        visit.history_id,
        visit.turn,
        visit.is_over and successes.session_id is not null as was_met
    from earlier_visits as visit
    left join successes on visit.session_id = successes.session_id
    where visit.visitor_id in (select earlier.visitor_id from successes as earlier)
)

select
    history_id,
    case when count_if(was_met) = 1 then 'once' else 'more than once' end as a_goal_met,
    case when arg_max(was_met, turn) then 'on the last visit' else 'on an earlier visit' end
        as a_goal_last_met
from judged
group by history_id
having bool_or(was_met);
