"""The keys under which things are stored."""

import re
import uuid
from datetime import date
from typing import NamedTuple

LEDGER_KEY = "ledger.json"
SET_ASIDE = "set-aside"
RECORD_TABLES = ("requests", "rejects")
VERSIONS = "versions"
CHECKS = "checks"
VERSION_KEY = re.compile(
    VERSIONS + r"/\w+/(\d{4}-\d\d-\d\d)\.[0-9a-f]{32}(?:-([\w-]+))?\.([\w.]+?)(?:\.parquet)?"
)


class Output(NamedTuple):
    """One file of a day."""

    name: str
    goal: str = ""

    def __str__(self) -> str:
        return f"{self.name}:{self.goal}" if self.goal else self.name

    @classmethod
    def parse(cls, text: str) -> "Output":
        return cls(*text.split(":", 1))

    @property
    def table(self) -> str:
        """Outputs named `checks_<step>` are all files of the one table `checks`."""
        return CHECKS if self.name.startswith(f"{CHECKS}_") else self.name.partition(".")[0]


def is_parquet(name: str) -> bool:
    return "." not in name


def file_name(name: str) -> str:
    return f"{name}.parquet" if is_parquet(name) else name


def new_version_key(output: Output, day: date) -> str:
    unique = uuid.uuid4().hex + (f"-{output.goal}" if output.goal else "")
    return f"{VERSIONS}/{output.table}/{day}.{unique}.{file_name(output.name)}"


def version_of(key: str) -> tuple[Output, date] | None:
    """None for a file that Clicksift did not name."""
    match = VERSION_KEY.fullmatch(key)
    return (Output(match[3], match[2] or ""), date.fromisoformat(match[1])) if match else None


def table_key(output: Output, day: date) -> str:
    """Where any Parquet reader finds the current version."""
    return f"{output.table}/day={day}/{str(output).replace(':', '-')}.parquet"


def receipt_key(day: date) -> str:
    return f"receipts/{day}.json"
