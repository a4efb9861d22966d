-- How many of the steps, shell-style patterns, the pages pass through in order.
-- SQLFluff cannot parse GLOB.
create macro steps_done(pages, steps) as
list_reduce(pages, lambda n, p: n + coalesce(p glob steps[n + 1], false)::int, 0); -- noqa: PRS
