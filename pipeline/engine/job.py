"""A step at work on one day: it reads only what it declared, and writes only aside."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from pipeline.attributes.columns import columns_of
from pipeline.engine.step import Shard
from pipeline.quality.checks import Check, check_table
from pipeline.resources import query
from pipeline.settings import Settings
from pipeline.warehouse.contracts import contract, table_names
from pipeline.warehouse.database import view_files
from pipeline.warehouse.layout import file_name, is_parquet
from pipeline.warehouse.parquet import concatenate_parquet, is_coded_text, write_parquet
from pipeline.warehouse.project import Project


@dataclass
class Job:
    project: Project
    day: date
    inputs: Mapping[str, Mapping[date, Sequence[Path]]]
    facts: Mapping[str, Any]
    folder: Path
    connection: DuckDBPyConnection
    shard: Shard = field(default_factory=Shard)
    shard_pieces: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)

    @property
    def settings(self) -> Settings:
        return self.project.settings

    def days(self, name: str) -> list[date]:
        """The declared days of the input that exist: a failed day is left out."""
        return sorted(self.inputs[name])

    def files(self, name: str, days: Sequence[date] | None = None) -> list[Path]:
        if name == "checks":
            return [f for one in self.inputs if one.startswith("checks_") for f in self.files(one)]
        chosen = self.days(name) if days is None else days
        return [file for day in chosen for file in self.inputs[name].get(day, ())]

    def read_json(self, name: str, day: date) -> Any:
        return json.loads(self.inputs[name][day][0].read_bytes())

    @cached_property
    def database(self) -> DuckDBPyConnection:
        """Each declared Parquet input is a view here, beside the macros of sql/macros/."""
        for name in self.inputs:
            if is_parquet(name) and (files := self.files(name)):
                view_files(self.connection, name, files)
            elif name in table_names():
                self.connection.register(name, contract(name).schema.empty_table())
        if "requests" in self.inputs:
            for view in ("classified_requests", "pageviews"):
                self.connection.execute(f"create temp view {view} as {query(view)}")
        return self.connection

    def select(self, sql_file: str, **parameters: Any) -> pa.Table:
        return self.database.sql(query(sql_file), params=parameters).to_arrow_table()

    def keep(self, sql_file: str, **parameters: Any) -> None:
        """Keep the query's result for later queries, as a table named like its file."""
        statement = f"create or replace temp table {Path(sql_file).name} as {query(sql_file)}"
        self.database.execute(statement, parameters)

    @contextmanager
    def lending(self, **tables: pa.Table) -> Iterator[None]:
        """Queries see these tables meanwhile. Afterwards their memory can be freed."""
        for name, table in tables.items():
            self.database.register(name, table)
        yield
        for name in tables:
            self.database.unregister(name)

    def path(self, output: str) -> Path:
        return self.folder / file_name(output)

    def write(self, output: str, rows: Any) -> None:
        """Write a list of dicts, an Arrow table or a Polars frame.

        A table with a contract gets its `day`, and the contract's order and types.
        """
        if output not in table_names():
            table = pa.Table.from_pylist(rows) if isinstance(rows, list) else pa.table(rows)
        else:
            table = self._conformed(rows, contract(output).schema)
        write_parquet(table, self.path(output))

    def write_json(self, output: str, value: Any) -> None:
        self.path(output).write_text(json.dumps(value, allow_nan=False), encoding="utf-8")

    def concatenate(self, output: str) -> None:
        """Merge the shards' pieces of the output by streaming them in order."""
        pieces = self.shard_pieces[output]
        if len(pieces) == 1:
            self.path(output).hardlink_to(pieces[0])
        else:
            concatenate_parquet(pieces, self.path(output))

    def check(self, table: str, files: Sequence[Path]) -> None:
        self.checks += check_table(self.connection, contract(table), files, self.settings)

    def _conformed(self, rows: Any, schema: pa.Schema) -> pa.Table:
        table = pa.Table.from_pylist(rows, schema) if isinstance(rows, list) else pa.table(rows)
        given = columns_of(table)
        given["day"] = pa.repeat(self.day, table.num_rows)
        columns = {}
        for wanted in schema:
            column = given.pop(wanted.name)
            columns[wanted.name] = (
                column if is_coded_text(column.type) else column.cast(wanted.type)
            )
        return pa.table(columns | given)
