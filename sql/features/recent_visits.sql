-- One row per visit within the look-back, of a range of visitors.
select
    *,
    -- Orders a visitor's visits. The id tells apart two of the same instant.
    epoch_us(started_at) * 1024 + session_id % 1024 as turn
from visits
where day >= $first_day and visitor_id between $first_visitor and $last_visitor;
