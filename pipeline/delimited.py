"""The layout of a CSV file as people save it: its separator, its header and what stands above."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from typing import TYPE_CHECKING

from pipeline.errors import DataError

if TYPE_CHECKING:
    import polars as pl

SEPARATORS = ",;\t|"
SAMPLE_BYTES = 1 << 18
SAMPLE_ROWS = 200

Row = tuple[int, int, list[str]]
"""The numbers of lines before a row and up to its end, and its cells."""


@dataclass(frozen=True)
class Layout:
    separator: str
    names: tuple[str, ...]
    """The header's cells, trimmed. A column without a heading has the name ''."""
    title_lines: int
    """Lines above the header."""
    head_lines: int
    """Lines above the first row of data."""


def find_layout(text: str, is_header: Callable[[list[str]], bool] | None = None) -> Layout | None:
    """The layout of the table that `text` begins; None if no row could be its header.

    The header is the first row that `is_header` accepts. By default, that is the first one
    that is as wide as most rows and mostly filled, which a title is not.
    """
    candidates = []
    for separator in SEPARATORS:
        rows = list(islice(_filled_rows(text[:SAMPLE_BYTES], separator), SAMPLE_ROWS))
        if not rows:
            continue
        widths = Counter(len(cells) for *_, cells in rows)
        width = max(widths, key=lambda width: (widths[width], width))
        fullest = max(sum(map(bool, cells)) for *_, cells in rows)
        for before, end, cells in rows:
            fits = len(cells) >= width and 2 * sum(map(bool, cells)) > fullest
            if is_header(cells) if is_header else fits:
                merit = (len(cells) > 1, widths[len(cells)], len(cells))
                candidates.append((merit, Layout(separator, tuple(cells), before, end)))
                break
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _filled_rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    before = 0
    # A sample may end anywhere, also inside quotes.
    with suppress(csv.Error):
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not cells[0].lower().startswith("sep="):
                yield before, reader.line_num, cells
            before = reader.line_num


def read_delimited(text: str, name: str) -> "pl.DataFrame":
    """A whole table as trimmed texts, without blank rows or columns that lack a heading."""
    import polars as pl

    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    layout = find_layout(text)
    if layout is None:
        raise DataError(f"{name} holds no table.")
    named = {str(index): heading for index, heading in enumerate(layout.names) if heading}
    if repeated := [heading for heading, count in Counter(named.values()).items() if count > 1]:
        raise DataError(f"{name}: more than one column is named '{repeated[0]}'.")
    try:
        table = pl.read_csv(
            text.encode(),
            separator=layout.separator,
            skip_lines=layout.title_lines,
            new_columns=[str(index) for index in range(len(layout.names))],
            infer_schema=False,
        )
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise DataError(f"{name} is not a well-formed table: {cause}") from None
    table = table.select(pl.col(list(named)).str.strip_chars().replace("", None)).rename(named)
    return table.filter(pl.any_horizontal(pl.all().is_not_null()))
