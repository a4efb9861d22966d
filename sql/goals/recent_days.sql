-- One row: the first of the newest days that hold about two million requests.
with counted as (
    select
        day,
        sum(sum(requests)) over (order by day desc) - sum(requests) as later_requests
    from traffic
    group by day
)

select min(day) as first_day
from counted
where later_requests < 2000000;
