"""Sequence files: one visit a line."""

import gzip
import io
import zlib
from pathlib import Path

import polars as pl

from pipeline.errors import DataError
from pipeline.next_page.visits import Visits

MAX_BYTES = 256 << 20
GZIP_MAGIC = b"\x1f\x8b"


def read_visits(path: Path | str) -> Visits:
    """Pages are parted by blanks or, in a file that never does that, by commas or semicolons."""
    lines = pl.Series(_read_text(Path(path)).splitlines(), dtype=pl.String)
    by_blanks = lines.str.contains(r"[^\s,;]\s+[^\s,;]").any()
    lists = lines.str.extract_all(r"\S+" if by_blanks else r'[^\s,;"]+')
    lengths = lists.list.len().cast(pl.Int64).to_numpy()
    visits = Visits.from_names(lists.explode(empty_as_null=False), lengths)
    if len(visits):
        return visits
    if lengths.any():
        raise DataError(
            f"{path}: every visit has one page only, so there is no next page to learn. "
            "Put one visit on each line, with spaces between its pages"
        )
    raise DataError(f"{path}: the file is empty")


def _read_text(path: Path) -> str:
    with io.BufferedReader(io.FileIO(path)) as file:
        try:
            source = gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP_MAGIC) else file
            content = source.read(MAX_BYTES + 1)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DataError(f"{path}: the gzip file is damaged: {error}") from error
    if len(content) > MAX_BYTES:
        raise DataError(f"{path}: a sequence file may hold {MAX_BYTES >> 20} MB of text at most")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error
