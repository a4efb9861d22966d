-- One row per campaign: which ones bring people who click?
select
    a_campaign_source as source,
    a_campaign_medium as medium,
    a_campaign as campaign,
    count(*) as landings,
    avg(clicked::int) as click_rate
from landings
where coalesce(a_campaign_source, a_campaign_medium, a_campaign) is not null
group by all
order by landings desc;
