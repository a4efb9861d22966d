-- One row per log whose rows nearly all recur in other logs, but as other visitors'.
with by_log as (
    select
        lookalike_id,
        log_id,
        count(*) as row_count,
        min(visitor_id) as visitor_id,
        -- Within a minute, different visitors often see the same page.
        not bool_or(is_table and epoch_us(occurred_at) % 60000000 = 0) as is_telling
    from held
    where
        is_counted
        and occurred_at between $start_at and $end_at
        and second_number in (select seconds.second_number from seconds)
    group by lookalike_id, log_id
),

paired as (
    select
        log_id,
        row_count,
        visitor_id,
        least(row_count, sum(row_count) over same_row - row_count) as paired_count,
        coalesce(
            nullif(min(log_id) over same_row, log_id), nullif(max(log_id) over same_row, log_id)
        ) as other_id
    from by_log
    where is_telling
    window same_row as (partition by lookalike_id)
)

select
    log_id,
    mode(other_id order by other_id) as other_id,
    count(distinct visitor_id) as visitor_count
from paired
group by log_id
having sum(paired_count) >= greatest(10, 0.9 * sum(row_count))
order by visitor_count, log_id;
