-- Whether a request that is no page view may be something that a person did: a form, an API call,
-- a redirected link, a download or a recording.
create macro may_meet_goal(kind, method, page) as
method not in ('HEAD', 'OPTIONS')
and (
    kind in ('other', 'redirect')
    or (kind = 'asset' and has_match(page, '(?i)\.(mp3|mp4|webm|ogg|wav|mov)($|[?#])'))
);
