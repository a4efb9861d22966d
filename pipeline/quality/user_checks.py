"""The expectations under [[checks]], which Great Expectations runs on a day's rows."""

import json
import re
from collections.abc import Iterator, Sequence
from textwrap import shorten
from typing import TYPE_CHECKING, Literal

from duckdb import DuckDBPyConnection

from pipeline.errors import UsageError
from pipeline.quality.expectations import expectation_classes, validate
from pipeline.quality.results import Check, as_number
from pipeline.settings import SETTINGS_FILE
from pipeline.settings.checks import UserCheck, nearest
from pipeline.warehouse.contracts import Contract, contract

if TYPE_CHECKING:
    import pandas as pd
    from great_expectations.expectations.expectation import Expectation

Extent = Literal["all", "sample", "distinct"]
"""Which rows of a large day an expectation is given."""
NOTES: dict[Extent, str] = {
    "all": "",
    "sample": "judged on a sample of {:,} of the {:,} rows",
    "distinct": "judged on the {:,} distinct values of the {:,} rows",
}
SAMPLE_ROWS = 100_000
# A sample tells shares and averages. It cannot tell counts, sums, extremes, repeats or order.
FIT_FOR_A_SAMPLE = re.compile(
    r"expect_column_(mean|median|quantile|stdev|kl_divergence|proportion_of_non_null|pair)"
    r"|expect_column_values_to_(?!be_(unique|increasing|decreasing)|not_be_outliers)"
    r"|expect_(column_value_lengths|multicolumn|select_column)_"
)
ABOUT_COLUMNS = re.compile(r"expect_table_column|expect_column_to_exist")
ABOUT_ORDER = re.compile(r"expect_column_values_to_be_(in|de)creasing")
NEEDS_SQL = re.compile(r".*(like_pattern|other_table|query_results|unexpected_rows)")
BOUNDS = {"min_value", "max_value", "quantile_ranges"}
COLUMN_ARGUMENTS = ("column", "column_A", "column_B", "column_list")
# Rows are sampled by these, so that the choice depends neither on shards nor on files.
KEYS = ("session_id", "visitor_id", "occurred_at")


def check_expectations(
    database: DuckDBPyConnection, table: Contract, rows: str, checks: Sequence[UserCheck]
) -> Iterator[Check]:
    """`rows` is a query for the day's rows. A mistake in any table's checks is refused."""
    expectations = [_expectation(check, number) for number, check in enumerate(checks)]
    own = [pair for pair in zip(checks, expectations, strict=True) if pair[0].table == table.table]
    if not own:
        return
    present = database.sql(rows).columns
    columns = [name for name in present if name in table.schema.names or table.allows_extra(name)]
    [(count,)] = database.execute(f"select count(*) from ({rows})").fetchall()
    for check, expectation in own:
        if absent := [name for name in _columns_named(check) if name not in columns]:
            lack = f"this day has no column '{absent[0]}'; {nearest(absent[0], columns)}"
            yield Check(check.table, _name(check), False, check.blocking, None, lack)
            continue
        extent = _extent(check, expectation) if count > SAMPLE_ROWS else "all"
        frame = database.execute(_selection(check, rows, columns, extent, count)).df()
        observed, fault = _finding(frame, expectation)
        note = NOTES[extent].format(len(frame), count)
        detail = "; ".join(filter(None, [fault, note])) or None
        yield Check(check.table, _name(check), not fault, check.blocking, observed, detail)


def _expectation(check: UserCheck, number: int) -> "Expectation":
    place, name = f"{SETTINGS_FILE}: checks.{number}", check.expectation
    names = expectation_classes()
    if name not in names:
        raise UsageError(f"{place}: '{name}' is no expectation; {nearest(name, names)}")
    if NEEDS_SQL.match(name):
        raise UsageError(
            f"{place}: Great Expectations runs {name} only in a database of its own. Use a regex "
            "expectation, or a query in the table's contract."
        )
    kind = names[name]
    for key in check.arguments:
        if key not in kind.__fields__:
            raise UsageError(f"{place}: {name} takes no '{key}'; {nearest(key, kind.__fields__)}")
    if name.endswith("_between") and not BOUNDS & check.arguments.keys():
        raise UsageError(f"{place}: {name} cannot fail without min_value or max_value")
    try:
        expectation = kind.parse_obj(check.arguments | {"catch_exceptions": True})
    # Its validators raise errors of many unrelated classes.
    except Exception as error:
        raise UsageError(f"{place}: {' '.join(str(error).split())}") from None
    table = contract(check.table)
    for column in _columns_named(check):
        if column not in (known := table.schema.names) and not table.allows_extra(column):
            raise UsageError(
                f"{place}: {check.table} has no column '{column}'; {nearest(column, known)}"
            )
    return expectation


def _columns_named(check: UserCheck) -> list[str]:
    given = [check.arguments[key] for key in COLUMN_ARGUMENTS if key in check.arguments]
    return [str(name) for one in given for name in (one if isinstance(one, list) else [one])]


def _extent(check: UserCheck, expectation: "Expectation") -> Extent:
    """What stops a day must miss no row, and a sample may hold few rows that meet a condition."""
    if not FIT_FOR_A_SAMPLE.match(check.expectation):
        return "all"
    has_condition = "row_condition" in check.arguments
    if getattr(expectation, "mostly", None) == 1 and (check.blocking or has_condition):
        return "distinct"
    return "all" if has_condition else "sample"


def _selection(
    check: UserCheck, rows: str, columns: Sequence[str], extent: Extent, count: int
) -> str:
    """A query for no more rows and columns than the expectation needs."""
    if ABOUT_COLUMNS.match(check.expectation):
        return f"select {_listed(columns)} from ({rows}) limit 0"
    named, condition = _columns_named(check), str(check.arguments.get("row_condition", ""))
    used = [name for name in columns if name in named or name in condition] or columns[:1]
    selection = f"select {'distinct' * (extent == 'distinct')} {_listed(used)} from ({rows})"
    if extent == "sample":
        key = _listed([name for name in KEYS if name in columns] or columns)
        return f"{selection} where hash({key}) < {2**64 * SAMPLE_ROWS // count}::ubigint"
    is_ordered = ABOUT_ORDER.match(check.expectation)
    return f"{selection} order by {_listed(columns)}" if is_ordered else selection


def _listed(columns: Sequence[str]) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in columns)


def _name(check: UserCheck) -> str:
    arguments = (
        f"{key}={json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in check.arguments.items()
    )
    return f"{check.expectation}({', '.join(arguments)})"


def _finding(rows: "pd.DataFrame", expectation: "Expectation") -> tuple[float | None, str | None]:
    """The number measured, and what is wrong if anything is.

    It gives numbers and lists no values, since `checks` outlives the visits.
    """
    from great_expectations.exceptions import GreatExpectationsError

    try:
        [result] = validate(rows, [expectation])
    except GreatExpectationsError as error:
        return None, f"Great Expectations could not run it: {shorten(str(error), 200)}"
    found, fault = result.result, "the day's rows are not as expected"
    if "element_count" in found and "unexpected_count" in found:
        observed = as_number(found["unexpected_count"])
        fault = f"{found['unexpected_count']:,} of {found['element_count']:,} rows break this"
    elif (observed := as_number(found.get("observed_value"))) is not None:
        fault = f"found {round(observed, 6):,.12g}"
    return observed, None if result.success else fault
