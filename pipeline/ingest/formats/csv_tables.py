"""CSV and TSV tables, read so that a broken row costs no other."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from pipeline.delimited import Layout, find_layout
from pipeline.errors import DataError
from pipeline.ingest.formats.columns import lacking, plain_name, used_columns
from pipeline.ingest.formats.dialect import Dialect
from pipeline.ingest.formats.reader import Lines, Verdict, split_lines
from pipeline.ingest.formats.tables import TableReader, table_settings
from pipeline.ingest.streams import LONGEST_RECORD_LINES
from pipeline.settings.sources import Source

LAYOUT_BYTES = 1 << 15
LIKE_A_TIME = re.compile(r"\d[:.]\d\d|\d{10}")


@dataclass(frozen=True, kw_only=True)
class CsvReader(TableReader):
    separator: str
    names: tuple[str, ...]

    @cached_property
    def _row_pattern(self) -> str:
        separator = f"[{self.separator}]"
        cell = f'(?:"(?:[^"]|"")*"|[^"\r{self.separator}]*)'
        return f"^{cell}(?:{separator}{cell}){{{len(self.names) - 1}}}$"

    def read(self, block: bytes, size: int) -> Lines:
        block = bytes(block)
        texts = split_lines(block)
        is_regular = texts.str.contains(self._row_pattern)
        lines = Lines.judged(size, Verdict.CELL_COUNT)
        if is_regular.any():
            regular = block if is_regular.all() else texts.filter(is_regular).str.join("\n")[0]
            lines.patch(is_regular.arg_true().to_numpy(), self.lines(self._table(regular)))
        if found := dict(self._irregular_rows(texts, is_regular.to_numpy(), lines.verdicts)):
            cells = {name: self.names.index(name) for name in self.needed}
            table = {name: [row[index] for row in found.values()] for name, index in cells.items()}
            lines.patch(np.array(list(found)), self.lines(pl.DataFrame(table)))
        lines.excuse(texts)
        lines.verdicts[self._is_filler(texts, lines)] = Verdict.SKIPPED
        return lines

    def _table(self, content: bytes | str) -> pl.DataFrame:
        table = pl.scan_csv(
            content.encode() + b"\n" if isinstance(content, str) else content,
            has_header=False,
            separator=self.separator,
            schema={str(index): pl.String for index in range(len(self.names))},
        )
        columns = (pl.nth(self.names.index(name)).alias(name) for name in self.needed)
        return table.select(columns).collect()

    def _is_filler(self, texts: pl.Series, lines: Lines) -> np.ndarray:
        """Rows of empty cells, comments, and the header again where files were joined."""
        is_filler = texts.str.contains(f'^[ "{self.separator}]*$').to_numpy()
        name, theirs = next(entry for entry in self.columns if entry[0] in ("time", "date"))
        is_header = lines[name].holds(lambda time: time.str.strip_chars("\ufeff").is_in(theirs))
        is_comment = texts.str.starts_with("#").to_numpy() & lines[name].holds(
            lambda time: time.is_null() | time.str.starts_with("#")
        )
        return is_filler | is_header | is_comment

    def _irregular_rows(
        self, texts: pl.Series, is_regular: np.ndarray, verdicts: np.ndarray
    ) -> Iterator[tuple[int, list[str]]]:
        """Rows with stray quotes, padding or line breaks. Their further lines are skipped."""
        rows = np.flatnonzero(~is_regular)
        for row, text in zip(rows.tolist(), texts.gather(rows).to_list(), strict=True):
            if verdicts[row] == Verdict.SKIPPED:
                continue
            cells, last = self._cells(text), row
            further = texts.slice(row + 1, LONGEST_RECORD_LINES) if not cells else ()
            for line in further if text.count('"') % 2 else ():
                last += 1
                # A whole row is never taken for part of a cell, so a lone quote eats nothing.
                if is_regular[last] and LIKE_A_TIME.search(line):
                    break
                text += "\n" + line
                if text.count('"') % 2 == 0:
                    cells = self._cells(text)
                    break
            if cells:
                verdicts[row + 1 : last + 1] = Verdict.SKIPPED
                yield row, cells

    def _cells(self, text: str) -> list[str] | None:
        unpadded = re.sub(f'" +(?=[{self.separator}]|$)', '"', text) if '" ' in text else text
        rows = csv.reader([unpadded], delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            cells = next(rows, [])
        except csv.Error:
            return None
        width = len(self.names)
        # Some writers leave out an empty last cell. Any other gap could shift the columns.
        optional = ("", *dict(self.columns).get("referrer", ()))
        if any(name not in optional for name in self.names[len(cells) :]):
            return None
        return None if any(map(str.strip, cells[width:])) else cells + [""] * (width - len(cells))


def find_header(head: str, source: Source, dialect: Dialect) -> Layout | None:
    """The layout whose header names a time and a page. It is mostly found at the very top."""

    def is_header(cells: list[str]) -> bool:
        return len(cells) > 1 and not lacking(dialect.mapping(cells, source))

    first_lines = "".join(head[:LAYOUT_BYTES].splitlines(keepends=True)[:3])
    return find_layout(first_lines, is_header) or find_layout(head[:LAYOUT_BYTES], is_header)


def csv_reader(layout: Layout, source: Source, dialect: Dialect) -> CsvReader:
    settings = table_settings(layout.names, source, dialect)
    names = list(map(plain_name, layout.names))
    for name in used_columns(settings["columns"]):
        if names.count(plain_name(name)) > 1:
            raise DataError(f"has more than one column named '{name}'")
    return CsvReader(
        name=dialect.name or ("tsv" if layout.separator == "\t" else "csv"),
        head_lines=layout.head_lines,
        separator=layout.separator,
        names=layout.names,
        **settings,
    )
