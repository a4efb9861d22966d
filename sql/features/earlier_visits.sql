-- One row per landing of the day and earlier visit of its visitor, as it was known at the landing.
with day_landings as (
    select
        session_id,
        visitor_id,
        started_at,
        host,
        entry_page
    from sessions
    where is_landing and bot_reason is null and visitor_id between $first_visitor and $last_visitor
),

-- An id that lands this often in a day, such as "guest", is no one person and has no history.
crowds as (
    select visitor_id from day_landings
    group by visitor_id
    having count(*) > 500
)

select
    landing.session_id as history_id,
    visit.*,
    -- A source's own session ids may overlap. What a visit still going will do is not yet known.
    visit.active_until < landing.started_at as is_over,
    (epoch_us(landing.started_at) - epoch_us(visit.ended_at)) // 3600000000 as hours_ago,
    visit.exit_page = landing.entry_page as ended_on_this_page,
    coalesce(visit.host, '') = landing.host as began_on_this_host
from day_landings as landing
anti join crowds on landing.visitor_id = crowds.visitor_id
inner join recent_visits as visit
    on landing.visitor_id = visit.visitor_id and landing.started_at > visit.started_at;
