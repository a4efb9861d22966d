"""Scoring outside the daily job."""
