"""A file's beginning, from which its format is told."""

import re
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from pipeline.ingest.formats import members
from pipeline.ingest.formats.columns import plain_name
from pipeline.ingest.formats.members import KeyPath, name_of

LONGEST_SAMPLE_LINE = 1 << 14
HEADER_BYTES = 1 << 13
W3C_DIRECTIVE = "#Fields:"


@dataclass(frozen=True)
class Sample:
    text: str = ""
    parquet_paths: tuple[KeyPath, ...] = ()

    @cached_property
    def lines(self) -> list[str]:
        """Without blanks and comments."""
        lines = (line[:LONGEST_SAMPLE_LINE].rstrip("\r") for line in self.text.split("\n"))
        return [line for line in lines if line.lstrip()[:1] not in ("", "#")]

    @cached_property
    def series(self) -> pl.Series:
        return pl.Series(self.lines, dtype=pl.String)

    def spread(self, count: int) -> list[str]:
        """About so many lines from all over, as one caller may have written the first ones."""
        return self.lines[:: 1 + len(self.lines) // (2 * count)]

    @cached_property
    def paths(self) -> list[KeyPath]:
        """The members of Parquet or JSON Lines; none for other files."""
        return list(self.parquet_paths) or members.json_paths(self.text)

    @cached_property
    def directive(self) -> str | None:
        """The first #Fields line of a W3C log, once it is finished."""
        found = W3C_DIRECTIVE in self.text and re.search(f"(?m)^({W3C_DIRECTIVE}.*)\n", self.text)
        return found[1].strip() if found else None

    @cached_property
    def _names(self) -> set[str]:
        if self.directive or self.paths:
            names = self.directive.split() if self.directive else list(map(name_of, self.paths))
        else:
            names = re.split(r"[,;|\s]", "\n".join(self.text[:HEADER_BYTES].split("\n", 5)[:5]))
        return set(map(plain_name, names))

    def has_column(self, *names: str) -> bool:
        """Whether any of these is a column, key or W3C field."""
        return not self._names.isdisjoint(map(plain_name, names))
