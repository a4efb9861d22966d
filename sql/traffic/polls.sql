-- One row per request that a page repeats by itself: for the same path, from the same page, at a
-- steady beat.
with repeated as (
    -- A hash is grouped in half the time of the texts, and a clash only adds a candidate.
    select hash(visitor_id, page, referrer) as series
    from classified_requests
    where kind = 'pageview' and referrer is not null and status is not null
    group by series
    having count(*) >= 5
),

spaced as (
    select
        day,
        source,
        host,
        visitor_id,
        occurred_at,
        position,
        page,
        page_name,
        referrer,
        epoch(occurred_at - lag(occurred_at) over (
            partition by visitor_id, page, referrer order by occurred_at, position
        )) as pause
    from classified_requests
    where
        kind = 'pageview'
        and referrer is not null
        and hash(visitor_id, page, referrer) in (select repeated.series from repeated)
),

steady as (
    select
        visitor_id,
        page,
        referrer,
        referring_page(referrer) as came_from,
        count(distinct page_name) as variants,
        median(pause) as beat,
        len(list_filter(list(pause), lambda p: abs(p - beat) <= greatest(1, 0.1 * beat))) as beats
    from spaced
    group by visitor_id, page, referrer
    having beats >= greatest(4, 0.75 * count(pause))
),

visited as (
    select distinct
        visitor_id,
        page,
        referrer
    from requests
    where visitor_id in (select steady.visitor_id from steady)
),

judged as (
    select
        steady.*,
        bool_or(visited.page = steady.came_from) as has_parent,
        bool_or(referring_page(visited.referrer) = steady.page) as is_rendered
    from steady
    inner join visited on steady.visitor_id = visited.visitor_id
    where (visited.page, visited.referrer) is distinct from (steady.page, steady.referrer)
    group by all
)

select
    spaced.day,
    spaced.source,
    spaced.host,
    visitor_id,
    spaced.occurred_at,
    spaced.position
from spaced
inner join judged using (visitor_id, page, referrer)
where
    -- A monitor that sends a referrer never viewed that page, and is left to the bot rules.
    judged.has_parent
    -- Changing queries are as a rule a person who reads one story after another.
    and (
        judged.variants = 1
        or (
            judged.beats >= 8 and judged.beat > 2 and judged.came_from != page
            and judged.is_rendered is not true
        )
    )
    -- A page that reloads itself was opened by a person the first time.
    and (spaced.pause is not null or judged.is_rendered is not true or judged.came_from = page);
