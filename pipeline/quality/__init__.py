"""Checks of each day's tables."""
