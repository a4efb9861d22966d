"""Counts, visits and models as rows of lists in Parquet files: data, never code."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.next_page.counts import Counts, Level
from pipeline.next_page.model import NextPageModel, Weights
from pipeline.next_page.rules import RuleTest
from pipeline.next_page.visits import Visits

Record = dict[str, Any]


def write_records(path: Path, records: Mapping[str, Record]) -> None:
    """One row per name. Tuples become lists of texts, and arrays lists of numbers."""
    rows = [{"name": name} | record for name, record in records.items()]
    table = pa.Table.from_pylist(rows) if rows else pa.table({"name": pa.array([], pa.string())})
    pq.write_table(table, path, compression="zstd", use_dictionary=False, write_statistics=False)


def read_records(path: Path) -> dict[str, Record]:
    with pq.ParquetFile(path) as file:
        table = file.read(use_threads=False)
    return {
        name: {column: _value(table[column][row]) for column in table.column_names[1:]}
        for row, name in enumerate(table["name"].to_pylist())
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


def _value(cell: pa.Scalar) -> Any:
    if not isinstance(cell, pa.ListScalar):
        return cell.as_py()
    is_number = pa.types.is_integer(cell.values.type) or pa.types.is_floating(cell.values.type)
    return cell.values.to_numpy() if is_number else tuple(cell.values.to_pylist())
