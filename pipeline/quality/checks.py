"""Checking a day of a table against its contract.

DuckDB measures each rule in one pass over the files, and Great Expectations judges the one row of
measures. Handing it the rows themselves would take gigabytes on a large day.
"""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from pipeline.errors import DataError
from pipeline.settings import Settings
from pipeline.warehouse.contracts import Contract, Rule
from pipeline.warehouse.database import view_files

_verdicts: dict[tuple[Rule, float], bool] = {}
_judging = threading.Lock()
_loading = threading.Lock()


class CheckError(DataError):
    """A blocking check failed, so the partition is not published."""


@dataclass(frozen=True)
class Check:
    table_name: str
    expectation: str
    passed: bool
    blocking: bool
    observed: float
    detail: str | None


def check_table(
    database: DuckDBPyConnection, contract: Contract, files: Sequence[Path], settings: Settings
) -> list[Check]:
    """All results, warnings included. Raises CheckError if a blocking check fails."""
    for file in files:
        _check_columns(contract, file)
    view_files(database, "checked", files)
    measures = ", ".join(["count(*)", *(rule.measure for rule in contract.rules)])
    [(_, *row)] = database.execute(f"select {measures} from checked").fetchall()
    observed = {rule: float(value or 0) for rule, value in zip(contract.rules, row, strict=True)}
    with _judging:
        # Most measures are zero day after day, and a verdict depends on nothing else.
        _judge({rule: value for rule, value in observed.items() if (rule, value) not in _verdicts})
    checks = [_result(contract, rule, value) for rule, value in observed.items()]
    if failed := [check for check in checks if check.blocking and not check.passed]:
        reasons = "; ".join(f"{check.expectation}: {check.detail}" for check in failed)
        raise CheckError(f"{contract.table} failed its checks. {reasons}")
    return checks


def _result(contract: Contract, rule: Rule, value: float) -> Check:
    passed = _verdicts[rule, value]
    detail = None if passed else f"{value:,.0f} {rule.meaning}"
    return Check(contract.table, rule.name, passed, rule.blocking, value, detail)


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


def _judge(observed: dict[Rule, float]) -> None:
    if not observed:
        return
    batches = load_judge()
    import pandas as pd
    from great_expectations import ExpectationSuite
    from great_expectations.expectations import ExpectColumnMaxToBeBetween

    rules = {rule.name: rule for rule in observed}
    suite = ExpectationSuite(
        name="contract",
        expectations=[
            ExpectColumnMaxToBeBetween(column=name, max_value=rule.limit)
            for name, rule in rules.items()
        ],
    )
    row = pd.DataFrame({rule.name: [value] for rule, value in observed.items()})
    for result in batches.get_batch({"dataframe": row}).validate(suite).results:
        rule = rules[result.expectation_config.kwargs["column"]]
        _verdicts[rule, observed[rule]] = bool(result.success)


def load_judge_meanwhile() -> None:
    """Great Expectations takes seconds to start, which can pass while logs are parsed."""
    threading.Thread(target=load_judge).start()


def load_judge() -> Any:
    with _loading:
        return _start_great_expectations()


@cache
def _start_great_expectations() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = great_expectations.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("measures").add_dataframe_asset("measures")
    return asset.add_batch_definition_whole_dataframe("day")
