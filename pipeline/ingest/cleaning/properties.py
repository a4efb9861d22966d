"""The further fields that a request carries for the models, as one JSON object."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from pipeline.errors import UsageError
from pipeline.ingest.cleaning.addresses import Addresses
from pipeline.ingest.cleaning.urls import bare_urls, without_emails
from pipeline.ingest.coded import Coded
from pipeline.ingest.formats.columns import PROPERTY, TRACKER_COLUMNS, TRACKER_PARAMETERS
from pipeline.ingest.formats.reader import Lines

LONGEST_VALUE = 200


def properties(lines: Lines, attributes: tuple[str, ...], places: dict[str, Coded]) -> Coded:
    found = dict(places)
    found["language"] = lines["accept_language"].map(
        lambda header: header.str.extract(
            "^([A-Za-z]{2,3}(?:-[A-Za-z]{2,4})?)\\b"
        ).str.to_lowercase()
    )
    if not (parameters := lines["parameters"]).is_empty:
        for name in (*TRACKER_COLUMNS, *TRACKER_PARAMETERS, *attributes):
            found[name] = parameters.having(_member(parameters.values, name))
    for field, column in lines.fields.items():
        if field.startswith(PROPERTY):
            name = field.removeprefix(PROPERTY)
            found[name] = column.otherwise(found[name]) if name in found else column

    members = {
        name: column.having(_encoded(name, column.values)).dense()
        for name, column in sorted(found.items())
        if not column.is_empty
    }
    if not members:
        return Coded.nulls(len(lines.verdicts))
    joined = pl.concat_str(pl.all(), separator=",", ignore_nulls=True).replace("", None)
    objects = Coded.of(pl.DataFrame(members).select(joined).to_series())
    return objects.map(lambda text: "{" + text + "}")


def _member(objects: pl.Series, name: str) -> pl.Series:
    """Trackers write their parameters as JSON, or as Python would print them."""
    value = r""""((?:[^"\\]|\\.)*)"|'([^']*)'|([-0-9.]+|true|false)"""
    groups = objects.str.extract_groups(f"""["']{re.escape(name)}["']\\s*:\\s*(?:{value})""")
    text = groups.struct.unnest().select(pl.coalesce(pl.all())).to_series()
    return text.str.replace_all(r"\\([\\/\"])", "$1").str.strip_chars().replace("", None)


def _encoded(name: str, values: pl.Series) -> pl.Series:
    values = values.cast(pl.String)
    is_url = values.str.contains("^https?(://|%3[Aa])") | (name == "ref")
    if is_url.any():
        values = bare_urls(values).zip_with(is_url, values)
    values = without_emails(values).str.head(LONGEST_VALUE)
    encoded = values.to_frame("v").to_struct().struct.json_encode()
    members = json.dumps(name) + encoded.str.slice(len('{"v"')).str.strip_suffix("}")
    return members.set(values.is_null(), None)


def places_of(client: Coded, addresses: Addresses, database: Path) -> dict[str, Coded]:
    reader = _open_database(database)
    is_ipv4_only = reader.metadata().ip_version == 4
    records = [
        (reader.get(address) if address and not (is_ipv4_only and ":" in address) else None) or {}
        for address in addresses.canonical()
    ]
    return {
        name: client.having(
            pl.Series([each.get(name, {}).get("names", {}).get("en") for each in records]).cast(str)
        )
        for name in ("city", "country")
    }


@lru_cache(maxsize=4)
def _open_database(path: Path) -> Any:
    import maxminddb

    try:
        return maxminddb.open_database(path)
    except (OSError, ValueError, maxminddb.InvalidDatabaseError):
        raise UsageError(f"city_database: {path} is missing, or is no MMDB file.") from None
