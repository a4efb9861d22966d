"""Putting failures into words. Each library has its own for a full disk and for lack of memory."""

import re

from pipeline.errors import ClicksiftError

DISK_FULL = re.compile(r"No space left on device|Dis[kc] quota exceeded|max_temp_directory_size")
# By name, so that DuckDB need not be imported.
DUCKDB_OUT_OF_MEMORY = "OutOfMemoryException"


def explanation(error: BaseException) -> str | None:
    """What to tell the user, or None if the error is a fault of this program."""
    cause = str(error).partition("\n")[0]
    if isinstance(error, ClicksiftError):
        return str(error)
    if DISK_FULL.search(str(error)):
        return f"The disk is full. Nothing stored is harmed: make room, and run again. ({cause})"
    if isinstance(error, MemoryError) or type(error).__name__ == DUCKDB_OUT_OF_MEMORY:
        return (
            "Out of memory. Nothing stored is harmed: raise `shards`, or raise `memory` if the "
            f"machine has more, and run again. ({cause or 'An allocation failed.'})"
        )
    return str(error) if isinstance(error, OSError) else None
