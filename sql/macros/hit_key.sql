-- Tells a visitor's rows of the record apart, in one column. It is never stored.
create macro hit_key(occurred_at, line_position, stretch_id) as
hash(occurred_at, line_position, stretch_id);
