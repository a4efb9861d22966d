"""From log files to the `requests` table, each line exactly once."""
