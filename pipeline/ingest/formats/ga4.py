"""Google Analytics 4's BigQuery export. Events other than page views are skipped."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from pipeline.errors import DataError
from pipeline.ingest.formats.columns import PROPERTY
from pipeline.ingest.formats.members import FIRST, KeyPath, name_of
from pipeline.ingest.formats.nested import NestedReader
from pipeline.ingest.formats.reader import Lines, Verdict
from pipeline.ingest.formats.tables import where_names
from pipeline.settings.sources import Source

PARAMETERS = "event_params"
FIELDS = {
    "time": ("event_timestamp",),
    "visitor": ("user_pseudo_id",),
    "url": ("page_location",),
    "referrer": ("page_referrer",),
}
PROPERTIES = {
    "device": "device.category",
    "os": "device.operating_system",
    "browser": "device.web_info.browser",
    "language": "device.language",
    "country": "geo.country",
    "region": "geo.region",
    "city": "geo.city",
    "first_source": "traffic_source.source",
    "first_medium": "traffic_source.medium",
}
VALUE_KINDS = ("string_value", "int_value", "double_value")


@dataclass(frozen=True, kw_only=True)
class Ga4Reader(NestedReader):
    parameters: tuple[str, ...]
    """The keys in event_params that serve as columns."""

    @property
    def roots(self) -> list[str]:
        return [*super().roots, PARAMETERS]

    def json_schema(self) -> dict[str, Any]:
        value = pl.Struct(dict.fromkeys(VALUE_KINDS, pl.String))
        parameters = pl.List(pl.Struct({"key": pl.String, "value": value}))
        return super().json_schema() | {PARAMETERS: parameters}

    def flatten(self, table: pl.DataFrame) -> pl.DataFrame:
        entries = (
            table.select(PARAMETERS)
            .with_row_index()
            .filter(table["event_name"] == "page_view")
            .explode(PARAMETERS)
            .unnest(PARAMETERS)
            .unnest("value")
        )
        value = pl.coalesce(pl.col(kind).cast(pl.String) for kind in VALUE_KINDS if kind in entries)
        columns = []
        for key in self.parameters:
            found = entries.filter(pl.col("key") == key).select("index", value=value)
            nulls = pl.Series(key, dtype=pl.String).extend_constant(None, len(table))
            columns.append(nulls.scatter(found["index"], found["value"]))
        return super().flatten(table).with_columns(columns)

    def lines(self, table: pl.DataFrame) -> Lines:
        lines = super().lines(table)
        lines.refuse(
            (table["event_name"] != "page_view").fill_null(False).to_numpy(), Verdict.UNWANTED
        )
        return lines


def is_ga4(paths: list[KeyPath]) -> bool:
    return {"event_timestamp", "event_name", PARAMETERS} <= {path[0] for path in paths}


def ga4_reader(paths: list[KeyPath], source: Source, is_json: bool) -> Ga4Reader:
    if not is_ga4(paths):
        raise DataError("is no GA4 export: it lacks event_timestamp, event_name or event_params")
    members = {name_of(path): path for path in paths if FIRST not in path}
    if is_json:
        # BigQuery leaves null members out of JSON.
        standard = [*PROPERTIES.values(), "user_pseudo_id"]
        members |= {name: tuple(name.split(".")) for name in standard}
    fields = FIELDS | {field: names for field, names in source.columns if names}
    fields |= {
        PROPERTY + name: (column,) for name, column in PROPERTIES.items() if column in members
    }
    fields |= {PROPERTY + name: (name,) for name in source.attributes if name not in PROPERTIES}
    needed = {"event_name", *where_names(source), *(n for names in fields.values() for n in names)}
    return Ga4Reader(
        name="ga4",
        columns=tuple(fields.items()),
        where=source.where,
        where_columns=tuple(where_names(source)),
        paths=tuple(sorted(members[name] for name in needed if name in members)),
        parameters=tuple(sorted(needed - set(members))),
    )
