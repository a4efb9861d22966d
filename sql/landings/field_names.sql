-- One row per further field that any landing of the day has.
with objects as (
    select distinct properties
    from sessions
    where properties is not null and is_landing and bot_reason is null
)

select distinct unnest(json_keys(properties)) as field
from objects
order by field;
