"""What every format's reader does: turn a block of lines into fields and a verdict on each."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl

from pipeline.ingest.coded import Coded
from pipeline.ingest.formats.columns import FieldColumns
from pipeline.ingest.streams import LONGEST_LINE


class Verdict(IntEnum):
    ACCEPTED = 0
    UNWANTED = 1
    """Readable, but filtered out. It counts as skipped."""
    SKIPPED = 2
    MISMATCH = 3
    TOO_LONG = 4
    UNFINISHED = 5
    CELL_COUNT = 6
    NOT_JSON = 7
    BAD_TIME = 8
    FUTURE = 9
    BAD_STATUS = 10


REASONS = {
    Verdict.MISMATCH: "does not match the log's format",
    Verdict.TOO_LONG: f"is longer than {LONGEST_LINE:,} bytes",
    Verdict.UNFINISHED: "is an unfinished last line",
    Verdict.CELL_COUNT: "has more or fewer cells than the header, or an unclosed quote",
    Verdict.NOT_JSON: "is not a JSON object, or is nested too deeply",
    Verdict.BAD_TIME: "has no readable date and time",
    Verdict.FUTURE: "has a time far in the future",
    Verdict.BAD_STATUS: "has a status that is no HTTP status",
}


@dataclass
class Lines:
    """One entry per line. Fields mean nothing where the verdict is not ACCEPTED."""

    verdicts: np.ndarray
    fields: dict[str, Coded] = field(default_factory=dict)

    @classmethod
    def judged(cls, size: int, verdict: Verdict) -> "Lines":
        return cls(np.full(size, verdict, np.uint8))

    def __getitem__(self, name: str) -> Coded:
        return self.fields.get(name) or Coded.nulls(len(self.verdicts))

    def rows(self, verdict: Verdict) -> np.ndarray:
        return np.flatnonzero(self.verdicts == verdict)

    def refuse(self, faulty: np.ndarray, verdict: Verdict) -> None:
        self.verdicts[faulty & (self.verdicts == Verdict.ACCEPTED)] = verdict

    def take(self, rows: np.ndarray) -> "Lines":
        return Lines(
            self.verdicts[rows], {name: column.take(rows) for name, column in self.fields.items()}
        )

    def patch(self, rows: np.ndarray, patch: "Lines") -> None:
        if len(rows) == len(self.verdicts):
            self.verdicts, self.fields = patch.verdicts, patch.fields
        elif len(rows):
            self.verdicts[rows] = patch.verdicts
            for name in {*self.fields, *patch.fields}:
                self.fields[name] = self[name].patched(rows, patch[name])

    def excuse(self, texts: pl.Series) -> None:
        """Skip blanks and comments, and refuse lines past the limit."""
        is_filler = texts.str.contains(r"^[ \t\r\u{feff}]*(#|$)").to_numpy()
        self.verdicts[is_filler & (self.verdicts != Verdict.ACCEPTED)] = Verdict.SKIPPED
        self.verdicts[(texts.str.len_bytes() > LONGEST_LINE).to_numpy()] = Verdict.TOO_LONG


@dataclass(frozen=True, kw_only=True)
class Reader(ABC):
    """Readers that are equal share blocks, which is what makes many small files quick."""

    name: str
    is_table: bool = False
    """Whether a new text under the same name is a new export, and not a new log."""
    head_lines: int = 0
    time_zone: str | None = None
    """Of times that carry none, if the format settles it."""
    time_format: str | None = None
    date_order: str | None = None
    unseen: tuple[str, ...] = field(default=(), compare=False)
    """Columns of the mapping that the file's first lines lack, but later ones may have."""
    identity: str = field(default="", compare=False)
    """The field that best tells this file's visitors apart."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What the user should know; each follows the file's name."""

    @abstractmethod
    def read(self, block: Any, size: int) -> Lines:
        """The block holds `size` whole lines of UTF-8, or as many rows of a Parquet file."""

    @abstractmethod
    def mapping(self) -> FieldColumns: ...

    def seen_columns(self) -> FieldColumns:
        return tuple(entry for entry in self.mapping() if set(entry[1]) - set(self.unseen))

    def sections(self, block: bytes, directive: str) -> Iterator[tuple["Reader", bytes, str]]:
        """Cut the block where its format changes; with each piece, the directive in force."""
        yield self, block, directive

    def strict(self) -> "Reader":
        """The reader for a last line that may be cut short."""
        return self


def lines_at(block: bytes, starts: np.ndarray, rows: np.ndarray) -> bytes:
    spans = zip(starts[rows].tolist(), starts[rows + 1].tolist(), strict=True)
    return b"".join(block[start:end] for start, end in spans)


def split_lines(block: bytes) -> pl.Series:
    return pl.read_lines(bytes(block)).to_series()
