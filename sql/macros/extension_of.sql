-- What follows the last dot of a path, in lower case; null if there is no dot.
create macro extension_of(page) as
case when contains(page, '.') then lower(split_part(page, '.', -1)) end;
