-- One row per sampled landing and attribute.
with sampled as (
    select
        session_id,
        visitor_id,
        coalesce(columns('^a_')::varchar, '(missing)')
    from landings
    where visitor_id <= $last_visitor
)

select
    session_id,
    visitor_id,
    column_name[3:] as attribute,
    name
from sampled
unpivot (name for column_name in (columns('^a_')))
where not list_contains($left_out, column_name[3:]);
