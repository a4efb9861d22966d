-- One row per reason for which lines were rejected, with the first such line.
select
    reason,
    count(*) as lines,
    arg_min(file || ':' || line_number, (file, line_number)) as first_at
from rejects
group by reason
order by lines desc, reason asc;
