-- One row per visitor that asks for what only machines ask for.
-- A probe counts only if it failed: the site's own editors do log in.
select distinct visitor_id
from requests
where
    page = '/robots.txt'
    or (
        status between 400 and 499
        and regexp_matches(
            page,
            '(?i)/(wp-login\.php|xmlrpc\.php|wp-admin$|wp-config|phpmyadmin|cgi-bin|'
            || 'administrator|\.env|\.git|\.aws|etc/passwd|vendor/phpunit)'
        )
    );
