"""Google Analytics 4's BigQuery export."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from pipeline.errors import DataError
from pipeline.ingest.coded import Coded
from pipeline.ingest.formats.columns import PROPERTY, used_columns
from pipeline.ingest.formats.events import BOOKKEEPING
from pipeline.ingest.formats.members import FIRST, KeyPath, name_of
from pipeline.ingest.formats.nested import NestedReader
from pipeline.ingest.formats.reader import Lines
from pipeline.ingest.formats.sample import Sample
from pipeline.ingest.formats.tables import where_names
from pipeline.settings.sources import Source

PARAMETERS = "event_params"
VALUE_KINDS = ("string_value", "int_value", "double_value", "float_value")
FIELDS = {
    "time": ("event_timestamp",),
    "visitor": ("user_pseudo_id",),
    "url": ("page_location",),
    "referrer": ("page_referrer",),
    "event": ("event_name",),
    # GA4's own conversion comes first, so that orders in several currencies add up.
    "value": (
        *("ecommerce.purchase_revenue_in_usd", "event_value_in_usd"),
        *("ecommerce.purchase_revenue", "value"),
    ),
    "order": ("ecommerce.transaction_id", "transaction_id"),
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

# Where exports keep source, medium and campaign, newest first. The older places call a click
# on a Google advertisement organic.
CAMPAIGNS = (
    *(
        (f"{place}source", f"{place}medium", f"{place}campaign_name")
        for place in (
            "session_traffic_source_last_click.cross_channel_campaign.",
            "session_traffic_source_last_click.manual_campaign.",
            "collected_traffic_source.manual_",
        )
    ),
    ("source", "medium", "campaign"),
)
CLICK_IDS = ("collected_traffic_source.gclid", "gclid", "collected_traffic_source.dclid", "dclid")
PLACEHOLDER = r"^(\(.*\))?$"
"""Like (direct), (none) and (not set)."""

BATCH_BITS = {"batch_page_id": 32, "batch_ordering_id": 11, "batch_event_index": 10}
"""A batch's events share one time. The page's id is a millisecond, whose low bits suffice."""

PLAIN_MEMBERS = ("user_pseudo_id", "event_value_in_usd", *BATCH_BITS)


@dataclass(frozen=True, kw_only=True)
class Ga4Reader(NestedReader):
    parameters: tuple[str, ...]
    """The keys in event_params that serve as columns."""

    @property
    def can_be_scanned(self) -> bool:
        return False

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
            .filter(~table["event_name"].is_in(BOOKKEEPING))
            .explode(PARAMETERS)
            .unnest(PARAMETERS)
            .filter(pl.col("key").is_in(self.parameters))
            .unnest("value")
        )
        value = pl.coalesce(pl.col(kind).cast(pl.String) for kind in VALUE_KINDS if kind in entries)
        entries = entries.select("index", "key", value=value)
        columns = []
        for key in self.parameters:
            found = entries.filter(pl.col("key") == key)
            nulls = pl.Series(key, dtype=pl.String).extend_constant(None, len(table))
            columns.append(nulls.scatter(found["index"], found["value"]))
        return super().flatten(table).with_columns(columns)

    def lines(self, table: pl.DataFrame) -> Lines:
        lines = super().lines(table)
        # Sites give their own events parameters named source or campaign, with other meanings.
        is_event = lines["event"].holds(pl.Expr.is_not_null)
        for column in table.select(_campaign(table), click_tag=_click_tag()):
            lines.fields.setdefault(column.name, Coded.of(column).blanked(is_event))
        if BATCH_BITS.keys() <= set(table.columns):
            lines.fields["sequence"] = Coded.plain(table.select(_sequence()).to_series())
        return lines


def _campaign(table: pl.DataFrame) -> pl.Expr:
    """All three come from one place: the first that names a source or a medium."""

    def named(column: str) -> pl.Expr:
        text = pl.col(column) if column in table else pl.lit(None, pl.String)
        return pl.when(~text.str.contains(PLACEHOLDER)).then(text)

    places = [[named(column) for column in place] for place in CAMPAIGNS if place[0] in table]
    tags = pl.coalesce(
        pl.when(source.is_not_null() | medium.is_not_null()).then(
            pl.struct(campaign_source=source, campaign_medium=medium, campaign_name=name)
        )
        for source, medium, name in places
    )
    return tags.struct.unnest()


def _click_tag() -> pl.Expr:
    return pl.coalesce(
        pl.when(pl.any_horizontal(pl.col(f"^(.*\\.)?{tag}$") != "")).then(pl.lit(tag))
        for tag in ("gclid", "dclid")
    )


def _sequence() -> pl.Expr:
    numbers = {name: pl.col(name).cast(pl.Int64, strict=False) for name in BATCH_BITS}
    sequence = pl.lit(0, pl.Int64)
    for name, bits in BATCH_BITS.items():
        sequence = sequence * 2**bits + numbers[name].fill_null(0) % 2**bits
    return pl.when(pl.coalesce(numbers.values()).is_not_null()).then(sequence)


def recognise(sample: Sample, source: Source) -> Ga4Reader | None:
    if {"event_timestamp", "event_name", PARAMETERS} <= {path[0] for path in sample.paths}:
        return _reader(sample.paths, source, is_json=not sample.parquet_paths)
    if source.format == "ga4" and sample.paths:
        raise DataError("is no GA4 export: it lacks event_timestamp, event_name or event_params")
    return None


def _reader(paths: list[KeyPath], source: Source, is_json: bool) -> Ga4Reader:
    members = {name_of(path): path for path in paths if FIRST not in path}
    further = [*(name for place in CAMPAIGNS for name in place), *CLICK_IDS, *BATCH_BITS]
    standard = [*used_columns(tuple(FIELDS.items())), *PROPERTIES.values(), *further]
    absent = {name for name in standard if "." in name or name in PLAIN_MEMBERS} - set(members)
    if is_json:
        # BigQuery leaves null members out of JSON, so they may come later.
        members |= {name: tuple(name.split(".")) for name in absent}
        absent = set()
    fields = FIELDS | {PROPERTY + name: (column,) for name, column in PROPERTIES.items()}
    fields = {field: tuple(n for n in names if n not in absent) for field, names in fields.items()}
    fields |= {field: names for field, names in source.columns if names}
    fields |= {PROPERTY + name: (name,) for name in source.attributes if name not in PROPERTIES}
    mapping = tuple((field, names) for field, names in fields.items() if names)
    needed = {"event_name", *where_names(source), *used_columns(mapping), *set(further) - absent}
    return Ga4Reader(
        name="ga4",
        columns=mapping,
        page_views=source.page_view_events or ("page_view",),
        where=source.where,
        where_columns=tuple(where_names(source)),
        paths=tuple(sorted(members[name] for name in needed if name in members)),
        parameters=tuple(sorted(needed - set(members))),
    )
