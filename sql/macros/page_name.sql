-- The path without a folder's index file, then the kept parameters, then a short form of the
-- pseudonym of any other query or route. PageRules.name is the same for a single request.
create macro page_name(page, kept_query, route_id) as
case
    when kept_query is null and route_id is null and not has_match(page, index_file()) then page
    else
        coalesce(nullif(regexp_replace(page, index_file(), ''), ''), substr(page, 1, 1))
        || coalesce('?' || kept_query, '')
        || coalesce(printf('#%08x', route_id & 4294967295), '')
end;
