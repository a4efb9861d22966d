"""What CSV, JSON Lines and Parquet tables share: columns by name, and the `where` setting."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import polars as pl

from pipeline.errors import DataError, UsageError
from pipeline.ingest.coded import Coded
from pipeline.ingest.formats.columns import (
    FieldColumns,
    advice,
    lacking,
    plain_name,
    used_columns,
)
from pipeline.ingest.formats.dialect import PLAIN, Dialect
from pipeline.ingest.formats.events import PAGE_VIEWS, sort_events
from pipeline.ingest.formats.reader import Lines, Reader, Verdict
from pipeline.ingest.formats.values import DECODED_PATHS, mapped, with_literal_marks
from pipeline.settings.sources import Source

NO_VALUE = ["NULL", "null", "\\N", "NaN", "#N/A", "REDACTED"]
MOST_WHERE_COLUMNS = 7


@dataclass(frozen=True, kw_only=True)
class TableReader(Reader):
    is_table: bool = True
    columns: FieldColumns
    dialect: Dialect = PLAIN
    page_views: tuple[str, ...] = PAGE_VIEWS
    where: str | None = None
    where_columns: tuple[str, ...] = ()

    def mapping(self) -> FieldColumns:
        return self.columns

    @property
    def needed(self) -> list[str]:
        return list(dict.fromkeys([*used_columns(self.columns), *self.where_columns]))

    def lines(self, table: pl.DataFrame) -> Lines:
        """From the needed columns, which are texts, except that times may be typed."""
        columns = {}
        for name in used_columns(self.columns):
            values = table[name]
            is_time = name in dict(self.columns).get("time", ())
            if is_time and (values.dtype != pl.String or values.head(100).is_unique().all()):
                column = Coded.plain(values)
            else:
                column = Coded.of(values)
            columns[name] = column
        lines = self.lines_of(columns, len(table))
        if self.where:
            lines.refuse(~self._chosen(table, self.where).to_numpy(), Verdict.UNWANTED)
        return lines

    def lines_of(self, columns: dict[str, Coded], size: int) -> Lines:
        def filled(column: Coded) -> Coded:
            if column.values.dtype != pl.String:
                return column
            return column.map(lambda value: pl.when(~value.is_in(NO_VALUE)).then(value))

        lines = Lines.judged(size, Verdict.ACCEPTED)
        lines.fields = mapped(self.columns, {name: filled(each) for name, each in columns.items()})
        self.dialect.mend(lines)
        for name, theirs in self.columns if {"query", "status"} <= set(lines.fields) else ():
            if theirs[0] in (*DECODED_PATHS, "path"):
                lines.fields[name] = with_literal_marks(lines[name], lines["query"])
        if "event" in lines.fields:
            sort_events(lines, self.page_views)
        return lines

    def _chosen(self, table: pl.DataFrame, where: str) -> pl.Series:
        condition, types = _typed_condition(where)
        typed = table.select(
            _as(pl.col(theirs).cast(pl.String).str.strip_chars(), kind).alias(name)
            for (name, kind), theirs in zip(types.items(), self.where_columns, strict=True)
        )
        try:
            return typed.select(condition.fill_null(False)).to_series()
        except pl.exceptions.PolarsError:
            raise UsageError(f'where = "{where}" fails on the data; try try_cast.') from None


def require_requests(names: Sequence[str], source: Source, dialect: Dialect) -> FieldColumns:
    mapping = dialect.mapping(names, source)
    if field := lacking(mapping):
        raise DataError(f"is a table in which {advice(field, names, source)}")
    return mapping


def table_settings(names: Sequence[str], source: Source, dialect: Dialect) -> dict[str, Any]:
    """The fields of a `TableReader` for a table with these columns."""
    mapping = require_requests(names, source, dialect)
    spelled = {plain_name(name): name for name in names}
    where_columns = []
    for name in where_names(source):
        if plain_name(name) not in spelled:
            raise DataError(f"has no column '{name}', which the source's `where` needs")
        where_columns.append(name if name in names else spelled[plain_name(name)])
    return {
        "columns": mapping,
        "page_views": source.page_view_events or PAGE_VIEWS,
        "where": source.where,
        "where_columns": tuple(where_columns),
        "dialect": dialect,
        "time_zone": dialect.time_zone,
    }


def where_names(source: Source) -> list[str]:
    return list(_typed_condition(source.where)[1]) if source.where else []


def _as(text: pl.Expr, kind: type[pl.DataType]) -> pl.Expr:
    text = text.replace("", None)
    if kind == pl.Boolean:
        return text.str.to_lowercase().is_in(["true", "t", "yes", "1"])
    return text.cast(kind, strict=False)


@lru_cache(maxsize=64)
def _typed_condition(where: str) -> tuple[pl.Expr, dict[str, type[pl.DataType]]]:
    """Cells are texts, so each column takes the first type with which the condition works."""
    with suppress(pl.exceptions.PolarsError):
        condition = pl.sql_expr(where)
        names = list(dict.fromkeys(condition.meta.root_names()))
        if 0 < len(names) <= MOST_WHERE_COLUMNS:
            for kinds in product((pl.String, pl.Float64, pl.Boolean), repeat=len(names)):
                types = dict(zip(names, kinds, strict=True))
                with suppress(pl.exceptions.PolarsError):
                    pl.DataFrame(schema=types).clear(1).filter(condition)
                    return condition, types
    raise UsageError(
        f'where = "{where}" is not an SQL condition on up to {MOST_WHERE_COLUMNS} columns, '
        "like event = 'view'."
    )
