-- A multiplicative hash of 63 bits. Both pseudonyms are random already. DuckDB's own hash() may
-- change between its versions, and MD5 takes fifteen times as long.
create macro session_id_of(visitor_id, session_key, microsecond) as
(
    (microsecond::hugeint * 7046029254386353131 + visitor_id + coalesce(session_key, 0))
    & 9223372036854775807
)::bigint;
