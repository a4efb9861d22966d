"""All that the sections of a page are made from."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from pipeline.report.periods import Period
from pipeline.settings import Settings

Row = dict[str, Any]


@dataclass(frozen=True)
class Evidence:
    period: Period
    settings: Settings
    stored: Callable[[str], Mapping[date, Sequence[Path]]]
    """An input's files by day, oldest first, and within a day by goal."""
    is_provisional: bool = False

    def files(self, name: str) -> list[Path]:
        """Of the period's own days."""
        return [f for day, files in self.stored(name).items() if day in self.period for f in files]

    def rows(self, name: str, **wanted: Any) -> list[Row]:
        """The period's rows of a small table. DuckDB would take several times as long."""
        tables = (pq.ParquetFile(file).read(use_threads=False) for file in self.files(name))
        rows = (row for table in tables for row in table.to_pylist())
        return [row for row in rows if all(row[key] == value for key, value in wanted.items())]

    def documents(self, name: str) -> dict[date, Any]:
        """A JSON input of all its days, also those before the period."""
        return {day: json.loads(files[0].read_bytes()) for day, files in self.stored(name).items()}
