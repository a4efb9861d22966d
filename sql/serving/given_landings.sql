-- One row per landing of the goal whose first page view is in the file being scored.
select landings.session_id
from landings
semi join outcomes on landings.session_id = outcomes.session_id
semi join given
    on landings.visitor_id = given.visitor_id and landings.started_at = given.occurred_at;
