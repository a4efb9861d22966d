-- One row per landing of a returning visitor, with how the landing relates to the last visit.
select
    *,
    case
        when hours_ago < 1 then 'under 1 h'
        when hours_ago < 3 then '1-3 h'
        when hours_ago < 12 then '3-12 h'
        when hours_ago < 24 then '12-24 h'
        when hours_ago < 72 then '1-3 days'
        when hours_ago < 168 then '3-7 days'
        else 'over 7 days'
    end as a_time_away,
    case when ended_on_this_page then 'this page' else 'another page' end as a_last_exit,
    case began_on_this_host when true then 'this host' when false then 'another host' end
        as a_last_host
from history;
