-- One row per way in which a landing can relate to the last visit, up to the longest look-back.
-- Stands in for features/history.sql, so that scoring can look up what comebacks.sql would give.
select
    hour_cases.hours_ago,
    page_cases.ended_on_this_page,
    host_cases.began_on_this_host
from range(29 * 24) as hour_cases (hours_ago)
cross join (values (false), (true)) as page_cases (ended_on_this_page)
cross join (values (false), (true), (null)) as host_cases (began_on_this_host)
order by all;
