"""Reading a table from CSV or Parquet."""

from pathlib import Path

import polars as pl


def read_table(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, infer_schema_length=None)
