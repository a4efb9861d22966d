-- Whether an action is a step of a funnel: an event's name, a shell-style pattern of pages, or a
-- method and such a pattern. SQLFluff cannot parse GLOB.
create macro meets_step(kind, name, page, wanted) as
case
    when kind = 'event' then name = wanted
    when kind = 'request'
        then starts_with(wanted, name) and name || ' ' || page glob wanted  -- noqa: PRS
    else page glob page_name(wanted, null, null) or page glob wanted || '#????????'
end is true;
