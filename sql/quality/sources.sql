-- One row per source, with the range of visitor ids that has about $sample_requests of its
-- requests, and how many visitors one of those stands for. Ids are spread evenly.
select
    coalesce(source, 0) as source,
    count(*) as source_requests,
    greatest(1, source_requests / $sample_requests) as weight,
    9223372036854775807 // source_requests * least(source_requests, $sample_requests)
        as last_visitor
from hits
group by coalesce(source, 0);
