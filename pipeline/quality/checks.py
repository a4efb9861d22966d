"""Checking a day of a table: against its contract, and against the user's expectations."""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from pipeline.quality.expectations import load_great_expectations as load_judge
from pipeline.quality.expectations import load_great_expectations_meanwhile as load_judge_meanwhile
from pipeline.quality.results import Check, CheckError
from pipeline.quality.rules import check_rules
from pipeline.quality.user_checks import check_expectations
from pipeline.settings import Settings
from pipeline.warehouse.contracts import Contract
from pipeline.warehouse.database import literal

__all__ = [
    "Check",
    "CheckError",
    "check_relation",
    "check_table",
    "load_judge",
    "load_judge_meanwhile",
]


def check_table(
    database: DuckDBPyConnection, contract: Contract, files: Sequence[Path], settings: Settings
) -> list[Check]:
    """All results, warnings included. Raises CheckError if a blocking check fails."""
    for file in files:
        _check_columns(contract, file)
    paths = literal([glob.escape(str(file)) for file in files])
    rows = f"from read_parquet({paths}, hive_partitioning = false)"
    return _check_rows(database, contract, rows, settings)


def check_relation(
    database: DuckDBPyConnection, contract: Contract, settings: Settings
) -> list[Check]:
    """The same for the view that has the table's name."""
    return _check_rows(database, contract, f'from "{contract.table}"', settings)


def _check_rows(
    database: DuckDBPyConnection, contract: Contract, rows: str, settings: Settings
) -> list[Check]:
    checks = [
        *check_rules(database, contract, rows),
        *check_expectations(database, contract, rows, settings.checks),
    ]
    if failed := [check for check in checks if check.blocking and not check.passed]:
        reasons = "; ".join(f"{check.expectation}: {check.detail}" for check in failed)
        raise CheckError(f"{contract.table} failed its checks. {reasons}")
    return checks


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
