"""In-memory DuckDB connections, and the few statements that cannot take bound values."""

import glob
from collections.abc import Sequence
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from pipeline.settings import Settings

# The rest is for Python, its libraries and the frames that steps hold.
DUCKDB_SHARE_OF_MEMORY = 0.5


def literal(value: str | Sequence[str]) -> str:
    """Text, or a list of texts, as SQL. Views and macros take no parameters."""
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return f"[{', '.join(map(literal, value))}]::varchar[]"


def open_database(settings: Settings, spill_folder: Path) -> DuckDBPyConnection:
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


def view_files(database: DuckDBPyConnection, name: str, files: Sequence[Path]) -> None:
    """The view of `requests` also tells where each row is, so that it can be looked up again."""
    paths = literal([glob.escape(str(file)) for file in files])
    place = ", file_index::bigint + 1 as file_number, file_row_number"
    database.execute(
        f'create or replace temp view "{name}" as select *{place if name == "requests" else ""} '
        f"from read_parquet({paths}, union_by_name = true, hive_partitioning = false)"
    )
