-- One row per row of the earlier text that gives way to its correction.
-- A table loses all its rows in the time span; a server's log only lines that were edited.
-- A row that counts and recurs unchanged stays, so that its day need not be built again.
with pair as (
    select
        file_number,
        file_row_number,
        is_counted,
        occurred_at,
        position,
        row_id,
        log_id = $later as is_later,
        hash(
            row_id, address_id, cookie_id, session_key, user_agent, purpose, properties, value,
            campaign_source, campaign_medium, campaign_name, click_tag
        ) as content_id
    from held
    where log_id = $later or (log_id = $earlier and occurred_at between $start_at and $end_at)
),

unchanged as (
    select content_id from pair
    group by content_id
    having count_if(is_later) >= count_if(not is_later)
),

one_sided as (
    select row_id from pair
    where not $is_table
    group by row_id
    having bool_and(is_later) = bool_or(is_later)
),

edited as (
    select * from pair
    where row_id in (select one_sided.row_id from one_sided)
    qualify
        row_number() over (partition by occurred_at, is_later order by position)
        <= count_if(is_later) over (partition by occurred_at)
)

select
    file_number,
    file_row_number,
    content_id not in (select unchanged.content_id from unchanged) as is_changed
from pair
where not is_later and if(is_changed, $is_table, not is_counted)
union distinct
select
    file_number,
    file_row_number,
    true as is_changed
from edited
where not is_later;
