"""A step at work on one day: it reads only what it declared, and writes only aside."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from pipeline.engine.shard import Shard
from pipeline.errors import UsageError
from pipeline.quality.checks import check_table, check_view
from pipeline.quality.results import Check
from pipeline.resources import query
from pipeline.settings import Settings
from pipeline.warehouse.contracts import contract, table_names
from pipeline.warehouse.database import files_query, staging_views, unstored_views
from pipeline.warehouse.layout import file_name, is_parquet
from pipeline.warehouse.parquet import concatenate_parquet, is_coded_text, write_parquet
from pipeline.warehouse.project import Project

Files = Mapping[str, Mapping[date, Sequence[Path]]]
STREAMED_ROWS = 61_440


@dataclass
class Job:
    project: Project
    day: date
    inputs: Files
    facts: Mapping[str, Any]
    folder: Path
    connection: DuckDBPyConnection
    goal: str = ""
    inputs_by_goal: Files = field(default_factory=dict)
    sql_folders: Sequence[str] | None = None
    shard: Shard = field(default_factory=Shard)
    shard_pieces: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)

    @property
    def settings(self) -> Settings:
        return self.project.settings

    def days(self, name: str, goal: str = "") -> list[date]:
        """The declared days of the input that exist: a failed day is left out."""
        return sorted(self._input(name, goal))

    def files(self, name: str, days: Sequence[date] | None = None, goal: str = "") -> list[Path]:
        chosen = self.days(name, goal) if days is None else days
        return [file for day in chosen for file in self._input(name, goal).get(day, ())]

    def row_count(self, name: str, days: Sequence[date] | None = None) -> int:
        return sum(pq.read_metadata(file).num_rows for file in self.files(name, days))

    def read_json(self, name: str, day: date, goal: str = "") -> Any:
        return json.loads(self._input(name, goal)[day][0].read_bytes())

    @property
    def database(self) -> DuckDBPyConnection:
        """Each declared Parquet input is a view here, beside sql/staging/ and sql/macros/."""
        self._create_views(" ".join(self._waiting_views.keys() - unstored_views().keys()))
        return self.connection

    def select(self, sql_file: str, **parameters: Any) -> pa.Table:
        with self._running(sql_file) as text:
            return self.connection.sql(text, params=parameters).to_arrow_table()

    def stream(self, sql_file: str, **parameters: Any) -> Iterator[pa.Table]:
        """The result in parts, at least one. Read them all before the next query."""
        with self._running(sql_file) as text:
            reader = self.connection.sql(text, params=parameters).to_arrow_reader(STREAMED_ROWS)
        yield pa.Table.from_batches(islice(reader, 1), reader.schema)
        yield from map(pa.table, reader)

    def keep(self, sql_file: str, **parameters: Any) -> None:
        """Keep the query's result for later queries, as a table named like its file."""
        with self._running(sql_file) as text:
            statement = f"create or replace temp table {Path(sql_file).name} as {text}"
            self.connection.execute(statement, parameters)

    @contextmanager
    def lending(self, **tables: pa.Table) -> Iterator[None]:
        """Queries see these tables meanwhile. Afterwards their memory can be freed."""
        for name, table in tables.items():
            self.connection.register(name, table)
        yield
        for name in tables:
            self.connection.unregister(name)

    def path(self, output: str) -> Path:
        return self.folder / file_name(output)

    def write(self, output: str, rows: Any) -> None:
        """Write a list of dicts, an Arrow table or a Polars frame.

        A table with a contract gets its `day` and `goal`, and the contract's order and types.
        """
        if output not in table_names():
            table = pa.Table.from_pylist(rows) if isinstance(rows, list) else pa.table(rows)
        else:
            table = self._conformed(rows, output)
        write_parquet(table, self.path(output))

    def write_parts(self, output: str, parts: Iterator[pa.Table]) -> None:
        """Write a table with a contract, without holding all of it."""
        write_parquet((self._conformed(part, output) for part in parts), self.path(output))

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

    def check_unstored(self, table: str, outputs: Sequence[str]) -> None:
        """Check the view as the day's own inputs and these new outputs will make it."""
        files = {name: self.files(name, [self.day]) for name in self.inputs}
        files |= {name: [self.path(name)] for name in outputs}
        with self.connection.cursor() as connection:
            inputs = {name: {self.day: paths} for name, paths in files.items()}
            view = partial(replace(self, inputs=inputs, connection=connection).view, table)
            self.checks += check_view(connection, contract(table), view, self.settings)

    def view(self, name: str) -> str:
        """Make one input or view known to `connection`, and give its name."""
        self._create_views(name)
        return name

    def _input(self, name: str, goal: str) -> Mapping[date, Sequence[Path]]:
        return self.inputs_by_goal.get(f"{name}:{goal}", {}) if goal else self.inputs[name]

    @cached_property
    def _waiting_views(self) -> dict[str, str]:
        """A view reads its files' footers, so it is made only once a query names it."""
        views = {}
        for name in self.inputs:
            view, table = "hits" if name == "requests" else name, name.partition(":")[0]
            if is_parquet(name) and (files := self.files(name)):
                views[view.replace(":", "_")] = files_query(files)
            elif table in table_names():
                views[view.replace(":", "_")] = contract(table).empty_query
        return views | (staging_views() | unstored_views() if "hits" in views else {})

    def _create_views(self, text: str) -> None:
        for name in re.findall(r"\w+", re.sub("--.*|'[^']*'", "", text)):
            if definition := self._waiting_views.pop(name, None):
                self._create_views(definition)
                self.connection.execute(f'create temp view if not exists "{name}" as {definition}')

    @contextmanager
    def _running(self, sql_file: str) -> Iterator[str]:
        folder = sql_file.rpartition("/")[0]
        is_declared = self.sql_folders is None or folder in self.sql_folders
        assert is_declared, f'Add "{folder}" to the `sql` of the step that runs {sql_file}.'
        try:
            self._create_views(query(sql_file))
            yield query(sql_file)
        except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException) as error:
            raise UsageError(f"sql/{sql_file}.sql: {error}") from error

    def _conformed(self, rows: Any, name: str) -> pa.Table:
        schema = contract(name).schema
        table = pa.Table.from_pylist(rows, schema) if isinstance(rows, list) else pa.table(rows)
        given = dict(zip(table.column_names, table.columns, strict=True))
        given["day"] = pa.repeat(self.day, table.num_rows)
        if self.goal and "goal" in schema.names:
            first = pa.repeat(pa.scalar(0, pa.int8()), table.num_rows)
            given["goal"] = pa.DictionaryArray.from_arrays(first, pa.array([self.goal]))
        if missing := [column for column in schema.names if column not in given]:
            raise UsageError(f"data_contracts/{name}.yaml has {missing[0]}, which nothing makes.")
        columns = {}
        for wanted in schema:
            column = given.pop(wanted.name)
            columns[wanted.name] = (
                column if is_coded_text(column.type) else column.cast(wanted.type)
            )
        return pa.table(columns | given)
