"""The data contracts: one ODCS file a table, from which its schema and its checks come."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import yaml

from pipeline.resources import CONTRACTS

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str


@dataclass(frozen=True)
class Rule:
    """A number measured on a day of a table, and the most that it may be."""

    name: str
    measure: str
    """An aggregate over the view `checked`, or a subquery in brackets."""
    limit: float
    blocking: bool
    meaning: str


@dataclass(frozen=True)
class Contract:
    table: str
    description: str
    grain: str
    columns: tuple[Column, ...]
    rules: tuple[Rule, ...]
    open_prefix: str | None
    """Further text columns may follow, if their names start with this."""
    open_description: str

    @property
    def empty_query(self) -> str:
        """SQL for the table's typed columns, and no rows."""
        nulls = ", ".join(f'null::{column.type} as "{column.name}"' for column in self.columns)
        return f"select {nulls} where false"

    @cached_property
    def schema(self) -> "pa.Schema":
        import duckdb

        with duckdb.default_connection().cursor() as database:
            database.execute("set timezone = 'UTC'")
            return database.sql(self.empty_query).to_arrow_table().schema

    def allows_extra(self, column: str) -> bool:
        return self.open_prefix is not None and column.startswith(self.open_prefix)


@cache
def table_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in CONTRACTS.glob("*.yaml")))


@cache
def contract(table: str) -> Contract:
    document = yaml.load((CONTRACTS / f"{table}.yaml").read_bytes(), yaml.CSafeLoader)
    [described] = document["schema"]
    custom = {entry["property"]: entry["value"] for entry in described.get("customProperties", ())}
    return Contract(
        table=table,
        description=described["description"],
        grain=described["dataGranularityDescription"],
        columns=tuple(
            Column(column["name"], column["physicalType"], column["description"])
            for column in described["properties"]
        ),
        rules=tuple(_rules(described)),
        open_prefix=custom.get("openColumnPrefix"),
        open_description=custom.get("openColumnDescription", ""),
    )


def _rules(described: dict[str, Any]) -> Iterator[Rule]:
    for column in described["properties"]:
        yield from _column_rules(column)
    if key := [column["name"] for column in described["properties"] if column.get("primaryKey")]:
        # A partition holds one day, so the day adds nothing to the key.
        within_day = ", ".join(f'"{name}"' for name in key if name != "day") or "day"
        repeats = f"count(*) - count(distinct ({within_day}))"
        yield Rule(f"{', '.join(key)} is unique", repeats, 0, True, "rows repeat an earlier key")
    for quality in described.get("quality", ()):
        yield Rule(
            name=quality["name"],
            measure=f"({quality['query'].replace('{object}', 'checked')})",
            limit=quality["mustBeLessOrEqualTo"],
            blocking=quality["severity"] == "error",
            meaning=quality["description"],
        )


def _column_rules(column: dict[str, Any]) -> Iterator[Rule]:
    name, options = column["name"], column.get("logicalTypeOptions", {})
    faults = {}
    if column.get("required"):
        faults["is never null"] = "is null"
    if "minimum" in options:
        faults[f"is at least {options['minimum']}"] = f"< {options['minimum']}"
    if "maximum" in options:
        faults[f"is at most {options['maximum']}"] = f"> {options['maximum']}"
    if "enum" in column:
        known = ", ".join(f"'{entry['value']}'" for entry in column["enum"])
        faults["has known values"] = f"not in ({known})"
    for promise, fault in faults.items():
        yield Rule(f"{name} {promise}", f'count_if("{name}" {fault})', 0, True, "rows break this")
