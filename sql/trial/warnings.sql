-- One row per check that warned, on its worst day.
select arg_max(day || ': ' || detail, observed) as message
from checks
where not passed and table_name = 'requests'
group by expectation
order by expectation;
