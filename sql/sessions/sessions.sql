-- One row per session that starts on the day. Events with no page view around them make none.
with entries as (
    select * from timeline
    where is_entry and epoch_us(occurred_at) between $day_start and $day_end - 1
),

session_events as (
    select
        session_id,
        max(occurred_at) as last_event_at,
        list_sort(list_distinct(list(name))) as events,
        sum(value order by turn) filter (has_order or name = 'purchase') as order_value
    from timeline
    where is_event
    group by session_id
)

select
    entries.session_id,
    entries.visitor_id,
    entries.turn as entry_turn,
    entries.occurred_at as started_at,
    coalesce(later.ended_at, entries.occurred_at) as ended_at,
    greatest(entries.occurred_at, later.ended_at, session_events.last_event_at) as active_until,
    coalesce(later.view_count, 0) + 1 as pageview_count,
    case
        when later.view_count is null then [entries.page]
        when later.view_count < 1000 then [entries.page] || later.pages
        else [entries.page] || later.pages[:999]
    end as pages,
    entries.host,
    entries.page as entry_page,
    coalesce(later.pages[-1], entries.page) as exit_page,
    session_events.events,
    session_events.order_value,
    hits.source,
    hits.address_id,
    hits.network,
    hits.referrer,
    hits.user_agent,
    hits.properties,
    coalesce(hits.campaign_source, tags.campaign_source) as campaign_source,
    coalesce(hits.campaign_medium, tags.campaign_medium) as campaign_medium,
    coalesce(hits.campaign_name, tags.campaign_name) as campaign_name,
    coalesce(hits.click_tag, tags.click_tag) as click_tag,
    coalesce(hits.is_anonymous, false) as is_anonymous,
    coalesce(is_landing_page(entries.page, entries.host), false) as is_landing,
    case
        when hits.is_anonymous then null
        when
            later.lowest_goal_page != concat(entries.host, entries.page)
            or later.highest_goal_page != concat(entries.host, entries.page)
            then true
        when epoch_us(active_until) + $gap < $newest_microsecond then false
    end as clicked,
    case
        when suspects.bot_reason is not null or not $by_behaviour then suspects.bot_reason
        when pageview_count >= 20 and later.mean_pause < 2 then 'rate'
        when pageview_count >= 10 and later.pause_spread < 0.1 * later.mean_pause then 'clockwork'
        when entries.visitor_id in (select regular.visitor_id from regular_callers as regular)
            then 'clockwork'
        when pageview_count > 500 or epoch_us(later.ended_at) - epoch_us(started_at) > 12 * 3600e6
            then 'endless'
        when
            habits.logs_assets and hits.status is not null
            and entries.visitor_id in (select bare.visitor_id from assetless_visitors as bare)
            then 'no assets'
    end as bot_reason
from entries
inner join hits
    on
        entries.visitor_id = hits.visitor_id
        and entries.hit_key = hit_key(hits.occurred_at, hits.position, hits.stretch_id)
        and hits.day = $day
left join later_views as later on entries.session_id = later.session_id
left join session_events on entries.session_id = session_events.session_id
left join redirected_tags as tags on entries.session_id = tags.session_id
left join suspects on entries.visitor_id = suspects.visitor_id
left join site_habits as habits
    on
        hits.source is not distinct from habits.source
        and hits.host is not distinct from habits.host;
