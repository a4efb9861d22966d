"""Counts, visits and models as rows of lists in Parquet files: data, never code."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pipeline.next_page.counts import Counts, Level
from pipeline.next_page.model import NextPageModel, Weights
from pipeline.next_page.rules import RuleTest
from pipeline.next_page.visits import Visits

Record = dict[str, Any]


def write_records(path: Path, records: Mapping[str, Record]) -> None:
    """One row per name. Tuples become lists of texts, and arrays lists of numbers."""
    rows = [
        pl.DataFrame({column: _cell(value) for column, value in ({"name": name} | record).items()})
        for name, record in records.items()
    ]
    table = pl.concat(rows) if rows else pl.DataFrame(schema={"name": pl.String})
    table.write_parquet(path, compression_level=1, statistics=False)


def read_records(path: Path) -> dict[str, Record]:
    table = pl.read_parquet(path, glob=False, hive_partitioning=False)
    return {
        name: {column.name: _value(column[row]) for column in table.drop("name")}
        for row, name in enumerate(table["name"])
    }


def counts_record(counts: Counts) -> Record:
    return {
        "pages": counts.pages,
        "level_sizes": np.array([len(level.keys) for level in counts.levels]),
        "keys": np.concatenate([level.keys for level in counts.levels]),
        "counts": np.concatenate([level.counts for level in counts.levels]),
    }


def counts_from(record: Record) -> Counts:
    cuts = np.cumsum(record["level_sizes"])[:-1]
    levels = map(Level, np.split(record["keys"], cuts), np.split(record["counts"], cuts))
    return Counts(record["pages"], tuple(levels))


def visits_record(visits: Visits) -> Record:
    return {"visit_pages": visits.pages, "visit_symbols": visits.symbols}


def visits_from(record: Record) -> Visits:
    return Visits(record["visit_pages"], record["visit_symbols"])


def model_record(model: NextPageModel) -> Record:
    return counts_record(model.counts) | asdict(model.weights) | asdict(model.rule_test)


def model_from(record: Record) -> NextPageModel:
    weights = Weights(*(record[field.name] for field in fields(Weights)))
    rule_test = RuleTest(*(record[field.name] for field in fields(RuleTest)))
    return NextPageModel(counts_from(record), weights, rule_test)


def _cell(value: Any) -> pl.Series:
    if isinstance(value, tuple):
        return pl.Series(value, dtype=pl.String).implode()
    return pl.Series(value).implode() if isinstance(value, np.ndarray) else pl.Series([value])


def _value(cell: Any) -> Any:
    if not isinstance(cell, pl.Series):
        return cell
    return tuple(cell) if cell.dtype == pl.String else cell.to_numpy()
