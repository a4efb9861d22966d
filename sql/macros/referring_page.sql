-- The path of a referrer, spelled as pages are.
create macro referring_page(referrer) as
coalesce(
    nullif(rtrim(try(url_decode(regexp_extract(referrer, '//[^/]*(/.*)', 1))), '/'), ''),
    case when referrer is not null then '/' end
);
