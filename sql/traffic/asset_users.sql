-- One row per visitor that loaded assets. Icons prove little: scrapers fetch them too.
select
    visitor_id,
    bool_or(has_match(page, '(?i)\.(css|m?js)$')) as loads_code
from classified_requests
where
    $has_assets
    and (kind = 'asset' or purpose = 'resource')
    and not has_match(page, '(?i)favicon|apple-touch-icon')
group by visitor_id
order by visitor_id;
