-- One row: whether any stored event has this name.
select exists (select 1 from hits where event = $name) as is_sent;
