"""Failures that users can act on. The command prints the message and exits with the status."""

import re

# Each library has its own words for a full disk and for lack of memory.
DISK_FULL = re.compile(r"No space left on device|Dis[kc] quota exceeded|max_temp_directory_size")
# By name, so that their modules need not be imported.
DUCKDB_OUT_OF_MEMORY = "OutOfMemoryException"
WORKER_DIED = "BrokenProcessPool"


class ClicksiftError(Exception):
    exit_status = 1


class DataError(ClicksiftError, ValueError):
    """The input or the stored data is at fault."""


class UsageError(ClicksiftError, ValueError):
    """The call or the settings are at fault."""

    exit_status = 2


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
    if type(error).__name__ == WORKER_DIED:
        return (
            "A worker process was killed, perhaps for lack of memory. Nothing stored is harmed: "
            "run again, with a lower `memory` for fewer workers."
        )
    if type(error).__module__ == "botocore.exceptions":
        return f"S3: {cause}. Check the AWS_ variables or files."
    return str(error) if isinstance(error, OSError) else None
