-- One row per referrer, so that each is judged once.
select distinct referrer
from requests
where referrer is not null;
