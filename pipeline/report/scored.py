"""Labelled landings with their scores, as arrays. A busy day is represented by its first rows.

Landings are stored by visitor id, a keyed hash, so the first rows are a random sample of visitors.
"""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.attributes.choice import bins_of, usable_attributes
from pipeline.attributes.columns import as_coded, codes_of, numbers_in
from pipeline.attributes.items import RANGE, attribute_of
from pipeline.attributes.names import PREFIX
from pipeline.settings import Settings

# The same for all of a day's landings, so they would "explain" any change between days.
CALENDAR_ATTRIBUTES = ("weekend", "holiday")


class Column(NamedTuple):
    values: list[str]
    codes: np.ndarray
    """Places in `values`; one past the last for a missing value."""


class ScoredLandings:
    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self.clicked = table["clicked"].to_numpy()
        self.probability = table["probability"].to_numpy()
        """NaN where no earlier model existed."""
        self._columns: dict[str, Column] = {}
        self._matches: dict[str, np.ndarray] = {}

    @classmethod
    def of_day(cls, landings: Path, predictions: Path, limit: int) -> "ScoredLandings":
        attributes = [name for name in pq.read_schema(landings).names if name.startswith(PREFIX)]
        wanted = ["day", "visitor_id", "address_id", "clicked", *attributes]
        table = _first_rows(pq.ParquetFile(landings, read_dictionary=attributes), wanted, limit)
        scores = _first_rows(pq.ParquetFile(predictions), ["probability"], limit)["probability"]
        table = table.append_column("probability", scores or pa.nulls(len(table), pa.float64()))
        labelled = table["clicked"]
        return cls(table.filter(labelled.is_valid()) if labelled.null_count else table)

    @classmethod
    def pooled(cls, files: Sequence[Path]) -> "ScoredLandings":
        tables = [pq.ParquetFile(file).read(use_threads=False) for file in files]
        return cls(pa.concat_tables(tables, promote_options="default").combine_chunks())

    def __len__(self) -> int:
        return len(self.table)

    def head(self, limit: int) -> pa.Table:
        """The first rows as plain text, so that no other row leaves a trace in a dictionary."""
        coded = pa.types.is_dictionary
        plain = [(f.name, pa.string() if coded(f.type) else f.type) for f in self.table.schema]
        return self.table.slice(0, limit).cast(pa.schema(plain))

    def where(self, chosen: np.ndarray) -> "ScoredLandings":
        return ScoredLandings(self.table.filter(chosen))

    def after(self, day: date) -> np.ndarray:
        return self._days > np.datetime64(day)

    @property
    def has_both_outcomes(self) -> bool:
        return 0 < int(self.clicked.sum()) < len(self)

    @cached_property
    def first_day(self) -> date:
        return self._days.min().item()

    def grouping_attributes(self, settings: Settings) -> list[str]:
        """Those whose values make meaningful groups of visitors."""
        unfit = (*bins_of(settings), *CALENDAR_ATTRIBUTES)
        return sorted(usable_attributes(self.table, settings, unfit))

    @cached_property
    def visitors(self) -> np.ndarray:
        return _numbered(self.table["visitor_id"])

    @cached_property
    def addresses(self) -> np.ndarray:
        """Visitors stand in where the source has no addresses."""
        return _numbered(pc.coalesce(self.table["address_id"], self.table["visitor_id"]))

    def column(self, attribute: str) -> Column:
        if attribute not in self._columns:
            name = PREFIX + attribute
            known = name in self.table.column_names
            coded = as_coded(self.table[name] if known else pa.nulls(len(self)))
            self._columns[attribute] = Column(coded.dictionary.to_pylist(), codes_of(coded))
        return self._columns[attribute]

    def commonest(self, attribute: str, limit: int) -> dict[str, int]:
        """The attribute's commonest items, with their codes."""
        values, codes = self.column(attribute)
        sizes = np.bincount(codes, minlength=len(values) + 1)[:-1]
        floor = max(1, np.sort(sizes)[-limit:].min(initial=len(self)))
        ranked = sorted(np.flatnonzero(sizes >= floor), key=lambda n: (-sizes[n], values[n]))
        return {f"{attribute}={values[code]}": int(code) for code in ranked[:limit]}

    def matching(self, items: Sequence[str]) -> np.ndarray:
        for item in items:
            if item not in self._matches:
                self._matches[item] = self._match(item)
        return np.logical_and.reduce([self._matches[item] for item in items])

    def _match(self, item: str) -> np.ndarray:
        values, codes = self.column(attribute_of(item))
        if span := RANGE.fullmatch(item):
            numbers = numbers_in(pa.array([*values, None], pa.string()))
            return ((float(span[2]) <= numbers) & (numbers < float(span[3])))[codes]
        value = item.partition("=")[2]
        return codes == (values.index(value) if value in values else -1)

    @cached_property
    def _days(self) -> np.ndarray:
        return self.table["day"].to_numpy()


def _first_rows(file: pq.ParquetFile, columns: Sequence[str], limit: int) -> pa.Table:
    batches, rows = [], 0
    # A batch of coded text ends with its row group, whatever size is asked for.
    for batch in file.iter_batches(limit, columns=columns, use_threads=False):
        batches.append(batch)
        if (rows := rows + len(batch)) >= limit:
            break
    if not batches:
        return file.read(columns)
    return pa.Table.from_batches(batches).slice(0, limit).combine_chunks()


def _numbered(ids: pa.ChunkedArray) -> np.ndarray:
    return ids.combine_chunks().dictionary_encode().indices.to_numpy()
