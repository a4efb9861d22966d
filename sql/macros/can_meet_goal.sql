-- Whether a request that is no page view may be something that a person did: a form, an API call,
-- a redirected link, a download or a recording.
create macro can_meet_goal(kind, method, page) as
method not in ('HEAD', 'OPTIONS')
and (kind in ('other', 'redirect') or (kind = 'asset' and is_recording(page)));
