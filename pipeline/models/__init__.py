"""Training, scoring and judging the models of a goal."""
