"""Telling a table's positives from its negatives."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pipeline.errors import DataError, UsageError
from pipeline.patterns.names import find_name
from pipeline.patterns.table_files import read_table
from pipeline.patterns.tables import as_table


def labelled_table(
    inputs: list[Any], label: str | None, ignore: Sequence[str]
) -> tuple[pl.DataFrame, np.ndarray | None]:
    """One table without its label, and which rows are positive if there are two classes."""
    tables = [read_table(x) if isinstance(x, Path) else as_table(x) for x in inputs]
    if any(table.is_empty() for table in tables):
        raise DataError("there are no records: the table has no rows")
    tables = [
        table.drop({find_name(name, table.columns, "column") for name in ignore})
        for table in tables
    ]
    table, labels = _stack(tables), None
    if label is not None:
        table, labels = _split(table, label)
    elif len(tables) == 2:
        labels = np.arange(len(table)) < len(tables[0])
    if not table.width:
        raise DataError("no column is left to make patterns of")
    return table, labels


def _stack(tables: list[pl.DataFrame]) -> pl.DataFrame:
    if unshared := set(tables[0].columns) ^ set(tables[-1].columns):
        raise DataError(f"only one of the two tables has {', '.join(map(repr, sorted(unshared)))}")
    return pl.concat(tables, how="diagonal_relaxed")


def _split(table: pl.DataFrame, label: str) -> tuple[pl.DataFrame, np.ndarray]:
    """Rows with no label are in neither class. Letter case is ignored."""
    name, equals, value = label.partition("=")
    if not equals:
        raise UsageError(f"write the label as COLUMN=VALUE, not {label!r}")
    name = find_name(name, table.columns, "column")
    column = table[name].fill_nan(None) if table[name].dtype.is_float() else table[name]
    if column.has_nulls():
        table, column = table.filter(column.is_not_null()), column.drop_nulls()
    texts, value = _spelt_alike(column), _spelt_alike(pl.Series([value]))[0]
    value = find_name(value, texts.unique().sort().to_list(), f"row whose {name} is")
    labels = (texts == value).to_numpy()
    if labels.all():
        raise DataError(f"every row has {label}, so there is only one class")
    return table.drop(name), labels


def _spelt_alike(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.strip_chars().str.to_lowercase().str.strip_suffix(".0")
