"""A file's beginning, from which its format is told."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from pipeline.ingest.formats import members
from pipeline.ingest.formats.columns import plain_name
from pipeline.ingest.formats.members import KeyPath, name_of

LONGEST_SAMPLE_LINE = 1 << 14
GLIMPSE_LINES = 4
HEADER_BYTES = 1 << 13
W3C_DIRECTIVE = "#Fields:"


@dataclass(frozen=True)
class Sample:
    text: str = ""
    parquet_paths: tuple[KeyPath, ...] = ()

    @cached_property
    def lines(self) -> list[str]:
        """Without blanks and comments."""
        return _filled(line[:LONGEST_SAMPLE_LINE] for line in self.text.split("\n"))

    @cached_property
    def series(self) -> pl.Series:
        return pl.Series(self.lines, dtype=pl.String)

    @cached_property
    def glimpse(self) -> list[str]:
        """A few lines from all over, found without splitting the text, as files may be many."""
        places = (len(self.text) * share // GLIMPSE_LINES for share in range(GLIMPSE_LINES))
        starts = sorted({self.text.rfind("\n", 0, place) + 1 for place in places})
        lines = (self.text[start : start + LONGEST_SAMPLE_LINE] for start in starts)
        return _filled(line.partition("\n")[0] for line in lines)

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


def _filled(lines: Iterable[str]) -> list[str]:
    return [line.rstrip("\r") for line in lines if line.lstrip()[:1] not in ("", "#")]
