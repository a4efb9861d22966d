"""The data contracts: one ODCS file a table, from which its schema and its checks come."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.errors import UsageError
from pipeline.resources import CONTRACTS
from pipeline.settings.checks import UNCHECKED_TABLES
from pipeline.warehouse.odcs import Column, Quality, read_table

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Contract:
    path: Path
    description: str
    grain: str
    columns: tuple[Column, ...]
    quality: tuple[Quality, ...]
    open_prefix: str | None
    """Further text columns may follow, if their names start with this."""
    open_description: str

    @property
    def table(self) -> str:
        return self.path.stem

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
            try:
                return database.sql(self.empty_query).to_arrow_table().schema
            except duckdb.ProgrammingError as error:
                raise UsageError(f"{self.path}: physicalType: {error}") from None

    def allows_extra(self, column: str) -> bool:
        return self.open_prefix is not None and column.startswith(self.open_prefix)


@cache
def table_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in CONTRACTS.glob("*.yaml")))


@cache
def contract(table: str) -> Contract:
    return read_contract(CONTRACTS / f"{table}.yaml")


def read_contract(path: Path) -> Contract:
    table = read_table(path)
    plain = {"name", "type", "description"}
    stated = [f"{c.name}.{key}" for c in table.properties for key in c.model_fields_set - plain]
    if path.stem in UNCHECKED_TABLES and (
        rules := sorted(stated) + ["quality"] * len(table.quality)
    ):
        raise UsageError(f"{path}: {rules[0]}: this table is not checked, so it can have no rules")
    custom = {entry.property: entry.value for entry in table.custom_properties}
    return Contract(
        path=path,
        description=table.description,
        grain=table.data_granularity_description,
        columns=table.properties,
        quality=table.quality,
        open_prefix=custom.get("openColumnPrefix"),
        open_description=custom.get("openColumnDescription", ""),
    )
