-- A query of landings with the attribute as `segment`. It is empty if no attribute is given.
create macro landings_with(attribute) as
coalesce(
    'select day, session_id, "a_'
    || replace(regexp_replace(attribute, '^a_', ''), '"', '""')
    || '" as segment from landings',
    'select day, session_id, null as segment from landings limit 0'
);
