"""From the text of each kind of log to named fields."""
