"""The steps of the daily job: what each reads, and how it makes its tables."""
