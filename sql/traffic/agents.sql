-- One row per user agent.
select distinct user_agent
from requests
where user_agent is not null;
