"""catalog.duckdb: described views over the Parquet files, for any DuckDB client."""

import glob
import os
from pathlib import Path

import duckdb
import xxhash
from duckdb import DuckDBPyConnection

from pipeline.errors import UsageError
from pipeline.resources import CONTRACTS, SQL, query
from pipeline.warehouse.contracts import contract, table_names
from pipeline.warehouse.database import literal
from pipeline.warehouse.layout import LEDGER_KEY, RECORD_TABLES, output_key
from pipeline.warehouse.ledger import damage_message
from pipeline.warehouse.macros import define_macros
from pipeline.warehouse.project import Project
from pipeline.warehouse.storage import FolderStore

CATALOG_KEY = "catalog.duckdb"
SIGNATURE_KEY = ".catalog-signature"
# The partition of no day. Its empty file gives each glob a match, and each table its columns.
NO_DAY = "__HIVE_DEFAULT_PARTITION__"


def connect(project: str | os.PathLike[str] | Project | None = None) -> DuckDBPyConnection:
    """An in-memory DuckDB connection that sees the project's tables, and days added later."""
    opened = project if isinstance(project, Project) else Project(project)
    if not opened.exists:
        raise UsageError(f"{opened.folder} has no warehouse yet. Start with `clicksift run LOG`.")
    path = refresh_catalog(opened)
    database = _open(opened)
    database.execute(f"attach {literal(str(path))} as catalog (read_only)")
    database.execute("set search_path = 'memory.main,catalog.main'")
    return database


def refresh_catalog(project: Project, force: bool = False) -> Path:
    """Write the catalogue again if the folder, the settings or the release has changed."""
    home = FolderStore(project.store.local)
    if force or home.read(SIGNATURE_KEY) != _signature(project, home):
        with home.lock("catalog"), home.scratch() as folder:
            _write_catalog(project, folder)
            home.publish(folder / CATALOG_KEY, CATALOG_KEY)
            home.write(SIGNATURE_KEY, _signature(project, home))
    return home.fetch(CATALOG_KEY)


def _signature(project: Project, home: FolderStore) -> bytes:
    settings = project.settings.model_dump_json(include={"pages", "goal"})
    state = (project.store.url(""), settings, home.stamp(CATALOG_KEY))
    sources = sorted([*CONTRACTS.glob("*"), *SQL.glob("*.sql"), *SQL.glob("macros/**/*.sql")])
    content = b"".join(path.read_bytes() for path in sources) + repr(state).encode()
    return xxhash.xxh3_128_hexdigest(content).encode()


def _open(project: Project) -> DuckDBPyConnection:
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            # Days are replaced under the same name.
            "enable_external_file_cache": False,
            "temp_directory": str(project.store.local / ".spill" / os.urandom(8).hex()),
        }
    )
    database.execute(f"set global timezone = {literal(project.settings.timezone)}")
    project.store.mount(database)
    return database


def _write_catalog(project: Project, folder: Path) -> None:
    with _open(project) as database:
        views = {
            table: _view(project, database, folder, table)
            for table in table_names()
            if table != "pageviews"
        }
        views |= {view: query(view) for view in ("classified_requests", "pageviews")}
        database.execute(f"attach {literal(str(folder / CATALOG_KEY))} as catalog")
        database.execute("use catalog; begin")
        define_macros(database, project.settings)
        for name, definition in views.items():
            database.execute(f'create view "{name}" as {definition}')
        for table in table_names():
            _describe(database, table)
        for path in sorted((SQL / "macros" / "analysis").glob("*.sql")):
            database.execute(query(f"macros/analysis/{path.stem}"))
        database.execute("commit; use memory; detach catalog")


def _view(project: Project, database: DuckDBPyConnection, folder: Path, table: str) -> str:
    store, described = project.store, contract(table)
    columns = ", ".join(f'"{column.name}"' for column in described.columns)
    ledger = f"read_parquet({literal(glob.escape(store.url(LEDGER_KEY)))})"
    if table == "files":
        return f"select {columns} from (select unnest(stretches, max_depth := 2) from {ledger})"

    database.execute(f"copy ({described.empty_query}) to {literal(str(folder / 'empty.parquet'))}")
    store.publish(folder / "empty.parquet", output_key(table, NO_DAY))
    files = literal(glob.escape(store.url(table)) + "/day=*/*.parquet")
    options = "hive_partitioning = true, hive_types = {'day': 'date'}"
    if table in RECORD_TABLES:
        # The ledger is opened first: parts that it lists exist by the time that files are listed.
        # One that is lost, or that an erasure has just deleted, must not be passed over.
        return (
            f"with parts as (select unnest(parts, max_depth := 2) from {ledger}), committed as ("
            f"select {literal(store.url(''))} || key as url, if(url in (from glob({files})), url, "
            f"error(url || {literal(damage_message(''))})) as file "
            f"from parts where table_name = {literal(table)}) "
            f"select {columns} from read_parquet({files}, {options}, filename = true) "
            "where filename in (select file from committed)"
        )
    if described.open_prefix:
        return f"from read_parquet({files}, {options}, union_by_name = true)"
    return f"select {columns} from read_parquet({files}, {options})"


def _describe(database: DuckDBPyConnection, table: str) -> None:
    described = contract(table)
    database.execute(
        f'comment on view "{table}" is {literal(f"{described.grain} {described.description}")}'
    )
    descriptions = {column.name: column.description for column in described.columns}
    # Asking a view for its columns lists every day's files.
    present = database.sql(f'from "{table}"').columns if described.open_prefix else descriptions
    for name in present:
        column = name.replace('"', '""')
        description = descriptions.get(name, described.open_description)
        database.execute(f'comment on column "{table}"."{column}" is {literal(description)}')
