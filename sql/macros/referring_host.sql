-- The host of a referrer, spelled as hosts are.
create macro referring_host(referrer) as
lower(regexp_extract(referrer, '//([^/:]*)', 1));
