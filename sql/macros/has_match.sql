-- Whether the expression matches a part of the text that is not empty. Unlike regexp_matches,
-- this is worked out once for each distinct text of a Parquet row group.
create macro has_match(subject, expression) as
regexp_extract(subject, expression) != '';
