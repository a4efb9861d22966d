-- One row per request and reason for which it may not be what it seems alone.
with respelled as (
    select
        requests.day,
        requests.source,
        requests.host,
        requests.visitor_id,
        requests.occurred_at,
        requests.position,
        'letter case' as reason,
        page_name(spellings.usual_page, requests.query, requests.route_id) as page
    from requests
    inner join spellings
        on
            requests.page = spellings.page
            and requests.source is not distinct from spellings.source
            and requests.host is not distinct from spellings.host
    where spellings.page != spellings.usual_page
),

prefetched as (
    select
        * exclude (is_marked),
        if(seen_at is null, 'precached', 'shown') as reason,
        if(seen_at is null, 'prefetch', 'pageview') as kind
    from fetched_ahead
    where seen_at is not null or not is_marked
),

following as (
    select
        day,
        source,
        host,
        visitor_id,
        occurred_at,
        position,
        case
            -- Nobody clicks so fast: it is a frame or a prefetch, or else it is a redirect.
            when
                delay_seconds <= 1 and not (is_reload or is_arrival or leads_on)
                and visitor_id in (
                    select asset_use.visitor_id from asset_use
                    where asset_use.loads_assets
                )
                then 'fetched with its page'
            when is_firefox and is_silent then 'unmarked prefetch'
        end as reason,
        'prefetch' as kind
    from followers
    where reason is not null
),

polled as (
    select
        *,
        'polling' as reason,
        'other' as kind
    from polls
),

parts as (
    select
        *,
        'part of its page' as reason,
        'other' as kind
    from page_parts
)

select * from prefetched
union all by name
select * from following
union all by name
select * from polled
union all by name
select * from parts
union all by name
select * from respelled
order by all;
