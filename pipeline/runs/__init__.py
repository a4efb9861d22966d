"""Whole runs: planning, building and clearing up, as the command and the DAGs do them."""
