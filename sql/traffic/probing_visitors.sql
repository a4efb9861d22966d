-- One row per visitor that asks for what only machines ask for.
with odd_requests as (
    select
        visitor_id,
        page,
        status
    from requests
    where status between 400 and 499 or page = '/robots.txt'
),

misses as (
    select
        visitor_id,
        bool_or(
            page = '/robots.txt'
            or regexp_matches(
                page,
                '(?i)/(wp-login\.php|xmlrpc\.php|wp-admin$|wp-config|phpmyadmin|cgi-bin|'
                || 'administrator|\.env|\.git|\.aws|etc/passwd|vendor/phpunit)'
            )
        ) as probes
    from odd_requests
    group by visitor_id
)

select visitor_id
from misses
where probes;
