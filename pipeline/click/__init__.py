"""Training, scoring and judging click models."""
