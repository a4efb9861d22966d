-- One row per file and reason, for the five with the most unreadable lines.
select
    file,
    reason,
    count(*) as line_count,
    min(line_number) as first_line,
    (sum(count(*)) over ())::bigint as all_lines
from rejects
group by file, reason
order by line_count desc, file asc, reason asc
limit 5;
