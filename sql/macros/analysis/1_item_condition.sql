-- An item of a pattern, as a condition on landings: `device=phone`, `device=(missing)`,
-- `device is not phone`, `roinbh in [10, 25)` or `entry_page in ["/a", "/b"]`.
create macro item_condition(item) as
case
    when regexp_full_match(item, '\w+ in \[[-+.\w]+, [-+.\w]+\)')
        then regexp_replace(
            item,
            '(\w+) in \[(.+), (.+)\)',
            'try_cast(a_\1 as double) >= ''\2'' and try_cast(a_\1 as double) < ''\3'''
        )
    when regexp_full_match(item, '\w+=\(missing\)')
        then format('a_{} is null', regexp_extract(item, '^\w+'))
    when regexp_full_match(item, '\w+ in \[".*"\]')
        then format(
            'list_contains(''{}''::json::varchar[], a_{})',
            replace(regexp_extract(item, '\[.*'), '''', ''''''),
            regexp_extract(item, '^\w+')
        )
    when regexp_matches(item, '^\w+ is not ')
        then regexp_replace(
            replace(item, '''', ''''''), '(?s)(\w+) is not (.*)', 'a_\1 is distinct from ''\2'''
        )
    else format(
        'a_{} = ''{}''',
        regexp_extract(item, '^\w+'),
        replace(substr(item, strpos(item, '=') + 1), '''', '''''')
    )
end;
