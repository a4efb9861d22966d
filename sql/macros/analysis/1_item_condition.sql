-- An item of a pattern, `device=phone` or `roinbh in [10, 25)`, as a condition on landings.
create macro item_condition(item) as
case
    when regexp_full_match(item, '\w+ in \[[-+.\w]+, [-+.\w]+\)')
        then regexp_replace(
            item,
            '(\w+) in \[(.+), (.+)\)',
            'try_cast(a_\1 as double) >= ''\2'' and try_cast(a_\1 as double) < ''\3'''
        )
    else format(
        'a_{} = ''{}''',
        regexp_extract(item, '^\w+'),
        replace(substr(item, strpos(item, '=') + 1), '''', '''''')
    )
end;
