-- One row: whether the later text corrects the earlier one, rather than adding other rows.
-- It does if half the earlier rows in its time span recur, or nearly all do with other visitors.
with pair as (
    select
        *,
        log_id = $later as is_later
    from held
    where log_id = $later or (log_id = $earlier and occurred_at between $start_at and $end_at)
),

-- A spreadsheet may drop the seconds.
grain as (
    select
        $is_table and (
            bool_and(epoch_us(occurred_at) % 60000000 = 0) filter (where is_later)
            or bool_and(epoch_us(occurred_at) % 60000000 = 0) filter (where not is_later)
        ) as in_minutes
    from pair
),

recurring as (
    select least(count_if(pair.is_later), count_if(not pair.is_later)) as row_count
    from pair
    cross join grain
    group by
        if(grain.in_minutes, date_trunc('minute', pair.occurred_at), pair.occurred_at),
        pair.visitor,
        pair.event,
        if(pair.is_table and pair.visitor is not null, null, pair.page)
),

-- Within a minute, different visitors often see the same page.
lookalikes as (
    select least(count_if(pair.is_later), count_if(not pair.is_later)) as row_count
    from pair
    cross join grain
    where not grain.in_minutes or pair.known_by = 'agent'
    group by pair.lookalike_id
),

-- Under other settings, a text that corrected it before may have lost most rows to a filter.
needed as (
    select
        nullif(
            least(count_if(not is_later), if($is_reread, count_if(is_later), null)), 0
        ) as total
    from pair
)

select
    coalesce(
        (select sum(recurring.row_count) from recurring) >= 0.5 * needed.total
        or (select sum(lookalikes.row_count) from lookalikes) >= 0.9 * needed.total,
        false
    ) as is_correction
from needed;
