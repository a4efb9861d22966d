-- One row per landing of a returning visitor, with what the earlier visits say of it.
-- Each a_ column becomes an attribute, in the daily job and in scoring alike.
with known as (
    select
        * replace (
            is_over and coalesce(clicked, false) as clicked,
            case when is_over then pageview_count else 1 end as pageview_count,
            is_over and ended_on_this_page as ended_on_this_page
        ),
        is_over and list_has_any(events, ['purchase', 'Order Completed']) as bought,
        is_over and list_has_any(events, ['begin_checkout', 'Checkout Started']) as checked_out,
        is_over and list_has_any(events, ['add_to_cart', 'Product Added']) as filled_basket
    from earlier_visits
),

totals as (
    select
        history_id,
        count(*) as visits,
        count(case when clicked then 1 end) as clicks,
        sum(pageview_count) as pages,
        count(case when bought then 1 end) as purchases,
        max(case when bought then started_at else '-infinity' end) as bought_at,
        max(case when checked_out then started_at end) as checked_out_at,
        max(case when filled_basket then started_at end) as filled_basket_at,
        min(day) as first_day,
        arg_min(channel, turn) as first_channel,
        -- The last visit's columns. As one struct they cost half as much as one by one.
        unnest(arg_max(struct_pack(  -- noqa: AL03
            clicked, pageview_count, channel, hours_ago, ended_on_this_page, began_on_this_host
        ), turn)),
        unnest(arg_max(struct_pack(ended_at, exit_page, host), turn))  -- noqa: AL03
    from known
    group by history_id
)

select
    history_id,
    case
        when visits <= 2 then visits::varchar
        when visits <= 4 then '3-4'
        when visits <= 9 then '5-9'
        else '10+'
    end as a_earlier_visits,
    case
        when clicks = 0 then 'none'
        when clicks = visits then 'all'
        when 2 * clicks > visits then 'most'
        else 'some'
    end as a_earlier_clicks,
    case
        when pages <= 2 then pages::varchar
        when pages <= 4 then '3-4'
        when pages <= 9 then '5-9'
        when pages <= 19 then '10-19'
        else '20+'
    end as a_earlier_pages,
    case when clicked then 'clicked' else 'left' end as a_last_visit,
    case
        when pageview_count <= 2 then pageview_count::varchar
        when pageview_count <= 4 then '3-4'
        when pageview_count <= 9 then '5-9'
        when pageview_count <= 19 then '10-19'
        else '20+'
    end as a_last_visit_pages,
    first_channel as a_first_channel,
    channel as a_last_channel,
    case when purchases = 1 then '1' when purchases > 1 then '2+' end as a_earlier_purchases,
    case
        when checked_out_at > bought_at then 'abandoned at checkout'
        when filled_basket_at > bought_at then 'abandoned'
    end as a_basket,
    -- For comebacks.sql:
    hours_ago,
    ended_on_this_page,
    began_on_this_host,
    -- For scoring, which works out those three when the visitor arrives:
    first_day,
    ended_at,
    exit_page,
    host
from totals;
