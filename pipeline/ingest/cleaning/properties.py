"""The further fields that a request carries for the models, as one JSON object."""

import json
import re
from functools import partial
from pathlib import Path

import polars as pl

from pipeline.ingest.cleaning import texts, urls
from pipeline.ingest.cleaning.addresses import Addresses
from pipeline.ingest.cleaning.places import place_of
from pipeline.ingest.coded import Coded
from pipeline.ingest.formats.columns import PROPERTY, TRACKER_COLUMNS, TRACKER_PARAMETERS
from pipeline.ingest.formats.reader import Lines


def properties(
    lines: Lines, attributes: tuple[str, ...], places: dict[str, Coded], key: bytes
) -> Coded:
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

    members = [
        _encoded(name, column, key) for name, column in sorted(found.items()) if not column.is_empty
    ]
    objects = urls.joined([Coded.nulls(len(lines.verdicts)), *members], ",")
    return objects.map(lambda text: "{" + text + "}")


def _member(objects: pl.Series, name: str) -> pl.Series:
    """Trackers write their parameters as JSON, or as Python would print them."""
    value = r""""((?:[^"\\]|\\.)*)"|'([^']*)'|([-0-9.]+|true|false)"""
    groups = objects.str.extract_groups(f"""["']{re.escape(name)}["']\\s*:\\s*(?:{value})""")
    text = groups.struct.unnest().select(pl.coalesce(pl.all())).to_series()
    return text.str.replace_all(r"\\([\\/\"])", "$1").str.strip_chars().replace("", None)


def _encoded(name: str, column: Coded, key: bytes) -> Coded:
    column = column.having(column.values.cast(pl.String))
    pattern = urls.ANY if name == "ref" else texts.SUSPECT_VALUE
    values = urls.changed(column, pattern, partial(texts.attribute_of, name, key=key)).values
    encoded = values.to_frame("v").to_struct().struct.json_encode()
    members = json.dumps(name) + encoded.str.slice(len('{"v"')).str.strip_suffix("}")
    return column.having(members.set(values.is_null(), None))


def places_of(client: Coded, addresses: Addresses, database: Path) -> dict[str, Coded]:
    found = [place_of(address, database) for address in addresses.packed()]
    return {
        name: client.having(pl.Series([place[name] for place in found], dtype=pl.String))
        for name in ("city", "country")
    }
