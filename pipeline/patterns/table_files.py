"""Reading a table from Parquet or CSV, and finding which of a CSV's columns are numbers."""

import gzip
import logging
import zlib
from pathlib import Path

import polars as pl

from pipeline.delimited import find_layout, read_delimited
from pipeline.errors import DataError

NO_NUMBER = ["na", "n/a", "#n/a", "nan", "null", "none", "?", "-"]
# Spaces and apostrophes can only group digits; signs of currency and percent change no rank.
DECORATION = r"[\s'’$€£¥%]"
WITH_POINT = r"(?-u)^[-+]?((0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?$"
WITH_COMMA = r"(?-u)^[-+]?(0|[1-9]\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][-+]?\d+)?$"
# A few words among many numbers, such as a unit or "#DIV/0!", do not make a column text.
MAX_STRAYS = 3
NUMBERS_PER_STRAY = 20


def read_table(path: Path) -> pl.DataFrame:
    name = path.name.lower()
    try:
        content = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
        if name.removesuffix(".gz").endswith(".parquet"):
            return pl.read_parquet(content)
        text = content.decode()
    except UnicodeDecodeError as error:
        raise DataError(f"{path}: byte {error.start:,} is not UTF-8: save it as UTF-8") from error
    except (EOFError, zlib.error, gzip.BadGzipFile, pl.exceptions.PolarsError) as error:
        raise DataError(f"{path} cannot be read: {error}") from error
    table, layout = read_delimited(text, str(path)), find_layout(text)
    assert layout is not None
    return _with_numbers(table, layout.separator, path)


def _with_numbers(table: pl.DataFrame, separator: str, path: Path) -> pl.DataFrame:
    """Each distinct value is parsed once. Codes with leading zeros stay text."""
    conversions = []
    for place, distinct in enumerate(table.select(pl.all().drop_nulls().unique().implode())):
        where = f"{path}, column {distinct.name!r}"
        texts = distinct[0].filter(~distinct[0].str.to_lowercase().is_in(NO_NUMBER))
        bare = texts.str.normalize("NFKC").str.replace_all(DECORATION, "").str.replace("−", "-")
        is_stray = ~bare.str.contains(f"{WITH_POINT}|{WITH_COMMA}|^[0-9]+$")
        strays = texts.filter(is_stray).sort()
        if len(strays) > min(MAX_STRAYS, len(texts) // NUMBERS_PER_STRAY):
            continue
        texts = texts.filter(~is_stray)
        numbers = _parse_numbers(bare.filter(~is_stray), separator, where)
        if numbers is None:
            continue
        if len(strays):
            logging.getLogger(__name__).warning(
                "%s holds numbers, so %s counts as missing.", where, ", ".join(map(repr, strays))
            )
        if texts.cast(numbers.dtype, strict=False).equals(numbers) and not len(strays):
            conversions.append(pl.nth(place).cast(numbers.dtype, strict=False))
        else:
            conversions.append(pl.nth(place).replace_strict(texts, numbers, default=None))
    return table.with_columns(conversions)


def _parse_numbers(bare: pl.Series, separator: str, where: str) -> pl.Series | None:
    with_point, with_comma = (bare.str.contains(form).all() for form in (WITH_POINT, WITH_COMMA))
    if bare.is_empty() or not (with_point or with_comma):
        return None
    # Where commas separate cells, decimals have a point. Elsewhere 1,234 may be either.
    marks = {",": "^$", ";": "[.,]"}.get(separator, ",")
    if with_point and with_comma and len(doubtful := bare.filter(bare.str.contains(marks))):
        raise DataError(
            f"{where}: {doubtful.sort()[0]!r} may hold a decimal mark or a thousands separator: "
            "save the table with commas between its cells and points in its decimals"
        )
    if with_point:
        plain = bare.str.replace_all(",", "")
    else:
        plain = bare.str.replace_all(".", "", literal=True).str.replace(",", ".")
    if plain.str.contains("[.eE]").any():
        return plain.cast(pl.Float64)
    whole = plain.cast(pl.Int64, strict=False)
    return None if whole.has_nulls() else whole
