-- One row per visitor that the settings exclude. A test with an empty list costs nothing.
select distinct visitor_id
from requests
where
    (len($networks::varchar[]) > 0 and network in (select unnest($networks::varchar[])))
    or (len($addresses::bigint[]) > 0 and address_id in (select unnest($addresses::bigint[])))
    or (len($subnets::bigint[]) > 0 and subnet_id in (select unnest($subnets::bigint[])))
    or ($agents != '' and regexp_matches(user_agent, $agents, 'i'))
    or ($referrers != '' and regexp_matches(referrer, $referrers, 'i'));
