"""The daily report and the index."""
