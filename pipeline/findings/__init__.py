"""Findings: the groups of landings that reach a goal more or less often than like landings."""
