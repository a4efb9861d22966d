-- One row per request, with its kind.
select *
from classified_hits
where event is null;
