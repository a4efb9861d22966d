-- One row per request and reason for which it may not be what it seems alone.
select
    requests.day,
    visitor_id,
    requests.occurred_at,
    position,
    requests.source,
    requests.host,
    'unmarked prefetch' as reason,
    'prefetch' as kind,
    null::timestamptz as seen_at,
    null::varchar as page
from silent_followers
inner join requests using (visitor_id, position)
where silent_followers.is_firefox
order by all;
