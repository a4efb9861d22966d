-- One row per landing whose first page view is in the file being scored.
select landings.session_id
from landings
semi join given
    on landings.visitor_id = given.visitor_id and landings.started_at = given.occurred_at;
