-- The path, followed by the query parameters that name the page.
create macro full_page(page, kept_query) as
case when kept_query is null then page else page || '?' || kept_query end;
