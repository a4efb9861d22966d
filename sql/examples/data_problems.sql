-- One row per day and problem: which lines were rejected, and which checks warned?
select
    day,
    reason as problem,
    count(*) as affected
from rejects
group by day, reason
union all
select
    day,
    table_name || ': ' || detail as problem,
    observed::bigint as affected
from checks
where not passed
order by day, problem;
