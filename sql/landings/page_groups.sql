-- One row per distinct entry page and host, in order, with the page's group.
select page_group(entry_page, host) as page_group
from distinct_entries;
