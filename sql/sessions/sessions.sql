-- One row per session that starts on the day. Events with no page view around them make none.
with first_views as (
    select * from timeline
    where is_entry and epoch_us(occurred_at) between $day_start and $day_end - 1
),

-- Left to itself, the optimizer makes this join last, when the rows to hold are widest.
entries as materialized (
    select
        first_views.session_id,
        first_views.turn,
        first_views.occurred_at,
        first_views.page,
        hits.* exclude (occurred_at, page)  -- noqa: RF02
    from first_views
    inner join hits
        on
            first_views.visitor_id = hits.visitor_id
            and first_views.hit_key = hit_key(hits.occurred_at, hits.position, hits.stretch_id)
            and hits.day = $day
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
    list_prepend(entries.page, later.pages) as pages,
    entries.host,
    entries.page as entry_page,
    coalesce(later.exit_page, entries.page) as exit_page,
    session_events.events,
    session_events.order_value,
    entries.source,
    entries.address_id,
    entries.network,
    entries.referrer,
    entries.user_agent,
    entries.properties,
    coalesce(entries.campaign_source, tags.campaign_source) as campaign_source,
    coalesce(entries.campaign_medium, tags.campaign_medium) as campaign_medium,
    coalesce(entries.campaign_name, tags.campaign_name) as campaign_name,
    coalesce(entries.click_tag, tags.click_tag) as click_tag,
    coalesce(entries.is_anonymous, false) as is_anonymous,
    coalesce(is_landing_page(entries.page, entries.host), false) as is_landing,
    case
        when entries.is_anonymous then null
        when later.lowest_goal_page != later.highest_goal_page then true
        when
            later.lowest_goal_page is not null
            and later.lowest_goal_page != concat(entries.host, entries.page)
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
            habits.logs_assets and entries.status is not null
            and entries.visitor_id in (select bare.visitor_id from assetless_visitors as bare)
            then 'no assets'
    end as bot_reason
from entries
left join later_views as later on entries.session_id = later.session_id
left join session_events on entries.session_id = session_events.session_id
left join redirected_tags as tags on entries.session_id = tags.session_id
left join suspects on entries.visitor_id = suspects.visitor_id
left join site_habits as habits
    on
        entries.source is not distinct from habits.source
        and entries.host is not distinct from habits.host;
