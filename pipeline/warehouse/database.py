"""In-memory DuckDB connections, and the few statements that cannot take bound values."""

import glob
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import xxhash
from platformdirs import user_cache_path

from pipeline.resources import queries_in, query
from pipeline.settings import Settings

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# The rest is for Python, its libraries and the frames that steps hold.
DUCKDB_SHARE_OF_MEMORY = 0.5
# On few rows, waking other threads and these passes of the optimizer cost more than they save.
FOR_FEW_ROWS = """
    set global threads = 1;
    set global async_threads = 0;
    set global disabled_optimizers = 'statistics_propagation, compressed_materialization,
        common_subplan, join_filter_pushdown, late_materialization, column_lifetime'
"""


def literal(value: str | Sequence[str]) -> str:
    """Text, or a list of texts, as SQL. Views and macros take no parameters."""
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return f"[{', '.join(map(literal, value))}]::varchar[]"


def open_database(settings: Settings, spill_folder: Path) -> "DuckDBPyConnection":
    import duckdb

    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,
            "memory_limit": f"{int(settings.memory * DUCKDB_SHARE_OF_MEMORY)}B",
            "temp_directory": str(spill_folder),
            "allocator_bulk_deallocation_flush_threshold": "64MB",
        }
    )
    database.execute(f"set global timezone = {literal(settings.timezone)}")
    database.execute("set enable_progress_bar = false")
    return database


def glob_of(path: str) -> str:
    """The pattern that matches the path."""
    return glob.escape(as_duckdb_finds_it(path))


def as_duckdb_finds_it(path: str) -> str:
    """DuckDB cannot glob below a name with a backslash, so such a folder gets a link."""
    if not (found := re.fullmatch(r"(/.*\\[^/]*)(/.*)", path)):
        return path
    link = user_cache_path("clicksift") / "links" / xxhash.xxh3_64_hexdigest(found[1].encode())
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(found[1])
    return f"{link}{found[2]}"


def files_query(files: Sequence[Path]) -> str:
    paths = literal([glob_of(str(file)) for file in files])
    return f"from read_parquet({paths}, union_by_name = true, hive_partitioning = false)"


def view_files(database: "DuckDBPyConnection", name: str, files: Sequence[Path]) -> None:
    database.execute(f'create or replace temp view "{name}" as {files_query(files)}')


def staging_views() -> dict[str, str]:
    """sql/staging/N_name.sql, in order. They build on `hits`, which is all rows of the record."""
    return {name.partition("_")[2]: query(name) for name in queries_in("staging")}


def unstored_views() -> dict[str, str]:
    """The tables that are a query at the top of sql/."""
    return {name: query(name) for name in queries_in("")}
