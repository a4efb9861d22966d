-- One row per session whose landing has all the items.
create macro sessions_matching(items) as table
    with matching as (select * from landings_matching(items))

    select sessions.*
    from sessions
    semi join matching using (day, session_id);
