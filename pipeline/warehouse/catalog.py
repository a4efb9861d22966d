"""catalog.duckdb: described views over the Parquet files, for any DuckDB client."""

import errno
import json
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import TYPE_CHECKING

import xxhash

from pipeline.errors import UsageError
from pipeline.resources import contract_text, queries_in, query
from pipeline.warehouse.contracts import contract, table_names
from pipeline.warehouse.database import (
    as_duckdb_finds_it,
    glob_of,
    literal,
    staging_views,
    unstored_views,
)
from pipeline.warehouse.layout import RECORD_TABLES, VERSIONS
from pipeline.warehouse.macros import define_macros
from pipeline.warehouse.project import Project
from pipeline.warehouse.storage import FolderStore, Store
from pipeline.warehouse.versions import GRACE_SECONDS, listing_key

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

CATALOG_KEY = "catalog.duckdb"
SIGNATURE_KEY = ".catalog-signature"
FURTHER_COLUMNS_KEY = "listings/further-columns.json"
EMPTY_KEY = "listings/empty.parquet"
"""Gives each view a file, also when its table has none."""
READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)
LOST = (
    " is missing. `clicksift run` builds a derived file again. For one of the record, restore "
    "a backup, or run `clicksift ingest --repair` while the logs of that day still exist."
)
# Asking for the files that counted at the query's start gives one version, whatever runs meanwhile.
# A change that seems far ahead comes from another clock, and is taken as made.
LISTED_FILES = """
select if(url in (from glob({files})), url, error(url || {lost}))
from (
    select {root} || entry.key as url
    from read_text({listing}), unnest(
        from_json(content, '[{{"key": "varchar", "since": "double", "until": "double"}}]')
    ) as entries (entry)
    where
        entry.since - epoch(now()) not between 1e-9 and {grace}
        and coalesce(entry.until - epoch(now()) between 1e-9 and {grace}, true)
)
"""


def open_catalog(project: Project) -> "DuckDBPyConnection":
    if not project.exists:
        raise UsageError(f"{project.folder} has no warehouse yet. Start with `clicksift run LOG`.")
    with _draft() as path:
        try:
            shutil.copyfile(refresh_catalog(project), path)
        except OSError as error:
            if error.errno not in READ_ONLY:
                raise
            # The catalogue of a copy names the original's files.
            _write_catalog(project, path)
        database = _open(project)
        database.execute(f"attach {literal(str(path))} as catalog (read_only)")
    database.execute("set search_path = 'memory.main,catalog.main'")
    return database


def refresh_catalog(project: Project) -> Path:
    """Write the catalogue again if the folder, the settings, a query or a contract has changed."""
    home = FolderStore(project.store.local)
    if home.read(SIGNATURE_KEY) != _signature(project, home):
        with home.lock("catalog"), _draft() as path:
            _write_catalog(project, path)
            home.publish(path, CATALOG_KEY)
            home.write(SIGNATURE_KEY, _signature(project, home))
    return home.fetch(CATALOG_KEY)


@contextmanager
def _draft() -> Iterator[Path]:
    """DuckDB cannot attach a database whose path has a question mark or a backslash."""
    with TemporaryDirectory(prefix="clicksift-") as folder:
        yield Path(folder, CATALOG_KEY)


def note_further_columns(store: Store, columns: Mapping[str, Collection[str]]) -> None:
    """By table, those that some day has beyond the contract's."""
    noted = {table: sorted(names) for table, names in sorted(columns.items()) if names}
    if noted != _further_columns(store):
        store.write(FURTHER_COLUMNS_KEY, json.dumps(noted).encode())


def _further_columns(store: Store) -> dict[str, list[str]]:
    with suppress(ValueError):
        return dict(json.loads(store.read(FURTHER_COLUMNS_KEY) or b"{}"))
    return {}


def _signature(project: Project, home: FolderStore) -> bytes:
    settings = project.settings.model_dump_json(include={"pages", "goal", "goals"})
    state = [glob_of(project.store.url("")), settings, home.stamp(CATALOG_KEY)]
    state.append(project.store.stamp(EMPTY_KEY))
    macros = [query(name) for name in (*queries_in("macros"), *queries_in("macros/analysis"))]
    texts = [
        LISTED_FILES,
        *macros,
        staging_views(),
        unstored_views(),
        *map(contract_text, table_names()),
    ]
    described = repr([*state, _further_columns(project.store), *texts])
    return xxhash.xxh3_128_hexdigest(described.encode()).encode()


def _open(project: Project) -> "DuckDBPyConnection":
    import duckdb

    local = project.store.local
    spill = local / ".spill" if os.access(local, os.W_OK) else Path(gettempdir())
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            # Listings are replaced under the same name.
            "enable_external_file_cache": False,
            "temp_directory": str(spill / os.urandom(8).hex()),
        }
    )
    database.execute(f"set global timezone = {literal(project.settings.timezone)}")
    project.store.mount(database)
    return database


def _write_catalog(project: Project, path: Path) -> None:
    derived, further = staging_views() | unstored_views(), _further_columns(project.store)
    views = {
        "hits" if table == "requests" else table: _stored_view(project.store, table, further)
        for table in table_names()
        if table == "requests" or table not in derived
    }
    with _open(project) as database:
        if not (project.store.read(EMPTY_KEY) or b"").endswith(b"PAR1"):
            database.sql("select 0 as nothing where false").to_parquet(str(path.with_name("empty")))
            project.store.publish(path.with_name("empty"), EMPTY_KEY)
        database.execute(f"attach {literal(str(path))} as catalog")
        database.execute("use catalog; begin")
        define_macros(database, project.settings)
        for name, definition in (views | derived).items():
            database.execute(f'create view "{name}" as {definition}')
        for table in table_names():
            _describe(database, table, further.get(table, ()))
        for name in queries_in("macros/analysis"):
            database.execute(query(name))
        database.execute("commit; use memory; detach catalog")


def _stored_view(store: Store, table: str, further: Mapping[str, Collection[str]]) -> str:
    types = {column.name: column.type for column in contract(table).columns}
    types |= dict.fromkeys(further.get(table, ()), "varchar")
    schema = ", ".join(
        f"{literal(name)}: {{name: {literal(name)}, type: {literal(kind)}, default_value: null}}"
        for name, kind in types.items()
    )
    folder = table if table in (*RECORD_TABLES, "files") else f"{VERSIONS}/{table}"
    files = literal(glob_of(store.url(folder)) + "/**")
    listed = LISTED_FILES.format(
        files=files,
        root=literal(as_duckdb_finds_it(store.url(""))),
        listing=literal(glob_of(store.url(listing_key(table)))),
        lost=literal(LOST),
        grace=GRACE_SECONDS,
    )
    # With the day taken from the file's name, a filter on it opens only those days' files.
    day = r"try_cast(regexp_extract(filename, '.*(\d{4}-\d\d-\d\d)[./]', 1) as date) as day"
    return (
        f"select {', '.join(day if name == 'day' else _quoted(name) for name in types)} "
        f"from read_parquet([{literal(glob_of(store.url(EMPTY_KEY)))}, {files}], "
        f"schema = map {{{schema}}}, filename = true, hive_partitioning = false, "
        f"allow_empty = true) where ends_with(filename, '.parquet') and filename in ({listed})"
    )


def _describe(database: "DuckDBPyConnection", table: str, further: Collection[str]) -> None:
    described = contract(table)
    comments = [f'view "{table}" is {literal(f"{described.grain} {described.description}")}']
    descriptions = {column.name: column.description for column in described.columns}
    for name, text in (descriptions | dict.fromkeys(further, described.open_description)).items():
        comments.append(f'column "{table}".{_quoted(name)} is {literal(text)}')
    database.execute("".join(f"comment on {comment};" for comment in comments))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
