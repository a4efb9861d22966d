-- One row per correction of the day itself.
select *
from corrections
where day = $day
order by visitor_id, occurred_at, position;
