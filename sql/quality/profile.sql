-- One row per site, hour of arrival and flag: to how many visitors it applies, and for how many
-- it holds. `site` is '' for a whole source, or a host with a hundredth of its visitors.
with flags as (
    unpivot visitor_sample
    on columns(* exclude (source, host, source_requests, weight, hour, bot_reason))
    into name flag value holds
),

sites as (
    select
        source,
        host,
        unnest(
            if(count(*) >= sum(count(*)) over (partition by source) / 100, ['', host], [''])
        ) as site
    from visitor_sample
    group by source, host
)

select
    $day::date as day,  -- noqa: RF02
    flags.source,
    sites.site,
    flags.hour,
    flags.flag,
    flags.source_requests,
    count(*) * any_value(flags.weight) as applying,
    count_if(flags.holds) * any_value(flags.weight) as holding
from flags
inner join sites on flags.source = sites.source and flags.host is not distinct from sites.host
where sites.site is not null
group by flags.source, sites.site, flags.hour, flags.flag, flags.source_requests
order by all;
