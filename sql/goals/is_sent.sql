-- One row if any stored event has this name.
select event
from hits
where event = $name
limit 1;  -- noqa: AM09
