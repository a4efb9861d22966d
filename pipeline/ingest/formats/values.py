"""From the values of their columns to those of our fields."""

import numpy as np
import polars as pl

from pipeline.ingest.coded import Coded, first_of
from pipeline.ingest.formats.columns import FieldColumns, plain_name
from pipeline.ingest.formats.looks import COOKIE_HEADER, MISPLACED

DECODED_PATHS = ("uri", "document_uri")
"""nginx's variables for the path that it has decoded."""


def mapped(mapping: FieldColumns, columns: dict[str, Coded]) -> dict[str, Coded]:
    """Our fields from their columns. A dash or nothing at all means no value."""

    def filled(value: pl.Expr) -> pl.Expr:
        value = value.str.strip_chars()
        return pl.when(value != "", value != "-").then(value)

    cleaned = {
        name: column.map(filled) if column.values.dtype == pl.String else column
        for name, column in columns.items()
    }
    fields = {name: first_of([cleaned[column] for column in theirs]) for name, theirs in mapping}
    for name in {"user_agent", "referrer"} & set(fields):
        fields[name] = fields[name].map(
            lambda text: pl.when(~text.str.contains(MISPLACED)).then(text)
        )
    if "cookie" in map(plain_name, dict(mapping).get("cookie", ())):
        _take_out_headers(fields)
    return fields


def _take_out_headers(fields: dict[str, Coded]) -> None:
    """A column named cookie may hold one cookie's value, or the whole header."""
    cookie, is_header = fields["cookie"], pl.col("value").str.contains(COOKIE_HEADER)
    fields["cookie"] = cookie.map(lambda text: pl.when(~is_header).then(text))
    header = cookie.map(lambda text: pl.when(is_header).then(text))
    fields["cookie_header"] = fields.get("cookie_header", header).otherwise(header)


def encoded_again(path: pl.Expr) -> pl.Expr:
    """A decoded path as a request line has it, so that it is not cut or decoded once more."""
    return path.str.replace_many(["%", "?", "#"], ["%25", "%3F", "%23"])


def with_literal_marks(path: Coded, query: Coded) -> Coded:
    """For a key that may be $uri or $request_uri: a mark that starts no query is the path's."""
    rows = np.flatnonzero(path.holds(lambda text: text.str.contains("[?#]")))
    if not len(rows):
        return path
    both = pl.DataFrame({"path": path.take(rows).dense(), "query": query.take(rows).dense()})
    text = pl.col("path")
    is_whole = text.str.ends_with("?" + pl.col("query")) | text.str.contains(r"\?.*=")
    mended = both.select(pl.when(is_whole).then(text).otherwise(encoded_again(text)))
    return path.patched(rows, Coded.plain(mended.to_series()))
