-- One row per file and reason, for the unreadable lines of the day and for those just outside it.
-- Such a line has no time, and is stored with its nearest readable one. Those before the day's
-- first line or after its last are another day's, if they are twice what the hours left could hold.
with readable as (
    select
        stretch_id,
        min(position % $line_limit) as first_line,
        max(position % $line_limit) as last_line,
        greatest(epoch(max(occurred_at) - min(occurred_at)), 1) / count(*) as seconds_per_line,
        epoch(min(occurred_at) - min(day)::timestamptz) as seconds_before,
        epoch((min(day) + 1)::timestamptz - max(occurred_at)) as seconds_after
    from hits
    group by stretch_id
),

placed as (
    select
        rejects.*,
        readable.seconds_per_line,
        case
            when rejects.line_number < readable.first_line then readable.seconds_before
            when rejects.line_number > readable.last_line then readable.seconds_after
        end as seconds_left
    from rejects
    left join readable on rejects.stretch_id = readable.stretch_id
),

judged as (
    select
        file,
        reason,
        line_number,
        coalesce(
            count(*) over (partition by stretch_id, seconds_left) * seconds_per_line
            > 2 * seconds_left,
            false
        ) as is_outside
    from placed
)

select
    file,
    reason,
    is_outside,
    count(*) as line_count,
    min(line_number) as first_line
from judged
group by all
order by line_count desc, file asc, reason asc, is_outside asc;
