"""What a step is, and how steps are planned and built. It knows no table by name."""
