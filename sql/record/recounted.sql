-- One row per stored row that counts and should not, or the reverse.
-- A row counts as often as the one log that holds it most often.
with compared as (
    select * from held
    where
        occurred_at between $start_at and $end_at
        and second_number in (select seconds.second_number from seconds)
),

shared_moments as (
    select moment_id from compared
    group by moment_id, loose_id
    having min(log_id) != max(log_id) or bool_or(is_unfinished or not is_counted)
),

numbered as (
    select
        file_number,
        file_row_number,
        is_counted,
        moment_id,
        loose_id,
        row_id,
        reading,
        row_number() over (partition by row_id, log_id order by position) as nth,
        -- The last field of an unfinished line may be cut short.
        is_unfinished and not bool_and(is_unfinished) over (
            partition by moment_id, position % 2147483648
        ) as is_cut,
        -- The log with most of a visitor's rows of one instant knows their order best.
        -- After that, the shorter log goes first, as an original before a merge.
        (
            not is_current,
            -coalesce(strlen(properties), 0),
            -count(*) over (partition by moment_id, log_id),
            log_lines,
            position,
            not is_counted,
            stretch_id
        ) as preference
    from compared
    where moment_id in (select shared_moments.moment_id from shared_moments)
),

best_of_reading as (
    select * from numbered
    where not is_cut
    qualify row_number() over (partition by row_id, reading, nth order by preference) = 1
),

renumbered as (
    select
        * exclude (nth),
        row_number() over (partition by loose_id, reading order by preference) as nth
    from best_of_reading
),

best as (
    select * from renumbered
    qualify row_number() over (partition by loose_id, nth order by preference) = 1
)

select
    numbered.file_number,
    numbered.file_row_number
from numbered
left join best using (file_number, file_row_number)
where numbered.is_counted = (best.nth is null);
