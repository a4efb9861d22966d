"""Bringing a warehouse of an earlier format up to date."""
