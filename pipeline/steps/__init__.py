"""The daily steps, and the planner that says which are due."""
