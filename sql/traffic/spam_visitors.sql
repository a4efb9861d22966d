-- One row per visitor that names a well-known family of referrer spam as its source.
with spam as (
    select referrer
    from referrers
    where regexp_matches(
        referrer,
        '^[a-z]+://[^/]*(semalt|darodar|ilovevitaly|buttons?-for-|share-buttons|'
        || '(best|top\d*|success|dollars)-seo|seo-(service|offer|solution)|responsive-test\.net)'
    )
)

select distinct visitor_id
from requests
where referrer in (select spam.referrer from spam);
