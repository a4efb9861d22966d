-- One row per hour, server and kind of request.
-- Time zones are slow, so quarters of an hour are counted first.
with quarters as (
    select
        server,
        kind,
        epoch_us(occurred_at) // 900000000 as quarter_number,
        count(*) as requests,
        count(*) filter (status >= 500) as server_errors
    from classified_hits
    group by all
)

select
    hour(to_timestamp(quarter_number * 900)) as hour,
    server,
    kind,
    sum(requests)::bigint as requests,
    sum(server_errors)::bigint as server_errors
from quarters
group by all
order by all;
