"""The keys under which things are stored."""

from datetime import date
from functools import cache

LEDGER_KEY = "ledger.parquet"
RECORD_TABLES = ("requests", "rejects")


def is_parquet(output: str) -> bool:
    return "." not in output


def file_name(output: str) -> str:
    return f"{output}.parquet" if is_parquet(output) else output


def output_key(output: str, day: date | str) -> str:
    return f"{_folder(output)}/day={day}/{file_name(output)}"


@cache
def _folder(output: str) -> str:
    """Outputs named `checks_<step>` are all files of the one table `checks`."""
    return "checks" if output.startswith("checks_") else output.partition(".")[0]


def report_key(output: str, day: date) -> str:
    """In the reports' own store: report.html becomes <day>.html."""
    return f"{day}.{output.partition('.')[2]}"


def receipt_key(step: str, day: date | str) -> str:
    return f"receipts/{day}/{step}.json"


def failure_key(step: str, day: date) -> str:
    return f"failures/{day}/{step}.json"


def piece_prefix(step: str, day: date, fingerprint: str) -> str:
    return f"pieces/{step}/{day}/{fingerprint}"
