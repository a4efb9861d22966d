"""Checking a day of a table: against its contract, and against the user's expectations."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from pipeline.quality.results import Check, CheckError
from pipeline.quality.rules import check_rules, rules_of
from pipeline.quality.user_checks import check_expectations
from pipeline.settings import Settings
from pipeline.warehouse.contracts import Contract
from pipeline.warehouse.database import files_query


def check_table(
    database: DuckDBPyConnection, contract: Contract, files: Sequence[Path], settings: Settings
) -> list[Check]:
    """All results, warnings included. Raises CheckError if a blocking check fails."""
    for file in files:
        _check_columns(contract, file)
    rows = files_query(files) if files else contract.empty_query
    # The record's files hold the events too, which users know as a table of their own.
    seen = f"{rows} where event is null" if files and contract.table == "requests" else rows
    return _passing(
        *check_rules(database, contract, rows),
        *check_expectations(database, contract, seen, settings.checks),
    )


def check_view(
    database: DuckDBPyConnection, contract: Contract, view: Callable[[], str], settings: Settings
) -> list[Check]:
    """The same for a table that is not stored. `view` makes it, which is worth avoiding."""
    if not any(rules_of(contract)) and all(c.table != contract.table for c in settings.checks):
        return []
    rows = f'from "{view()}"'
    return _passing(
        *check_rules(database, contract, rows),
        *check_expectations(database, contract, rows, settings.checks),
    )


def _passing(*checks: Check) -> list[Check]:
    if failed := [check for check in checks if check.blocking and not check.passed]:
        reasons = "; ".join(f"{check.expectation}: {check.detail}" for check in failed)
        raise CheckError(f"{failed[0].table_name} failed its checks. {reasons}")
    return list(checks)


def _check_columns(contract: Contract, file: Path) -> None:
    def described(schema: Any) -> set[str]:
        return {
            f"{column.name} ({column.type})".replace("large_", "").replace("element:", "l:")
            for column in schema
            if column.name in contract.schema.names or not contract.allows_extra(column.name)
        }

    # The Parquet types count, not the Arrow ones that a writer noted beside them.
    found = described(pq.read_metadata(file).schema.to_arrow_schema())
    if found != (wanted := described(contract.schema)):
        raise CheckError(
            f"{contract.table} does not have the columns of its contract. "
            f"Missing: {', '.join(sorted(wanted - found)) or 'none'}. "
            f"Not in the contract: {', '.join(sorted(found - wanted)) or 'none'}."
        )
