"""A contract's rules as SQL, which DuckDB measures on all of a day's rows."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from pipeline.errors import UsageError
from pipeline.quality.results import Check, as_number
from pipeline.warehouse.contracts import Contract
from pipeline.warehouse.database import literal
from pipeline.warehouse.odcs import Column, Quality

# For each of logicalTypeOptions: what it promises, and which rows break it.
OPTIONS = {
    "minimum": ("is at least {}", "{column} < {value}"),
    "maximum": ("is at most {}", "{column} > {value}"),
    "exclusiveMinimum": ("is above {}", "{column} <= {value}"),
    "exclusiveMaximum": ("is below {}", "{column} >= {value}"),
    "multipleOf": (
        "is a multiple of {:g}",
        "abs({column} / {value} - round({column} / {value})) > 1e-6",
    ),
    "minLength": ("has at least {} characters", "length({column}) < {value}"),
    "maxLength": ("has at most {} characters", "length({column}) > {value}"),
    "pattern": ("matches {}", "not regexp_matches({column}, {value})"),
    "minItems": ("has at least {} items", "len({column}) < {value}"),
    "maxItems": ("has at most {} items", "len({column}) > {value}"),
    "uniqueItems": ("has no item twice", "list_unique({column}) < list_count({column})"),
}
OPERATORS: dict[str, Callable[[float, Any], bool]] = {
    "must_be": operator.eq,
    "must_not_be": operator.ne,
    "must_be_greater_than": operator.gt,
    "must_be_greater_or_equal_to": operator.ge,
    "must_be_less_than": operator.lt,
    "must_be_less_or_equal_to": operator.le,
    "must_be_between": lambda value, ends: ends[0] <= value <= ends[1],
    "must_not_be_between": lambda value, ends: not ends[0] <= value <= ends[1],
}
NO_ROW_MAY_BREAK_IT = ({"must_be": 0}, {"must_be_less_or_equal_to": 0})
MISTAKES = (duckdb.ProgrammingError, duckdb.DataError)


@dataclass(frozen=True)
class Rule:
    """A number measured on a day of a table, and the limits that it must keep."""

    key: str
    """Where the contract states it."""
    name: str
    measure: str
    """An aggregate over the relation `checked`, or a subquery in brackets."""
    meaning: str = "rows break this"
    limits: Mapping[str, Any] = field(default_factory=lambda: {"must_be": 0})
    blocking: bool = True

    def result(self, table: str, value: float | None) -> Check:
        fault = self._fault(value)
        return Check(table, self.name, fault is None, self.blocking, value, fault)

    def _fault(self, value: float | None) -> str | None:
        if value is None:
            return "the query gave no finite number"
        for key, limit in self.limits.items():
            if OPERATORS[key](value, limit):
                continue
            if self.limits in NO_ROW_MAY_BREAK_IT and self.meaning:
                return f"{value:,.12g} {self.meaning}"
            ends = limit if isinstance(limit, tuple) else [limit]
            wanted = f"{key.replace('_', ' ')} {' and '.join(f'{end:,.12g}' for end in ends)}"
            return f"{self.meaning or 'the query'}: it gave {value:,.12g}, and {wanted}"
        return None


def check_rules(database: DuckDBPyConnection, contract: Contract, rows: str) -> list[Check]:
    """`rows` is a query for the day's rows."""

    def measure(*rules: Rule) -> list[float | None]:
        measures = ", ".join(["count(*)", *(rule.measure for rule in rules)])
        statement = f"with checked as not materialized ({rows}) select {measures} from checked"
        [(_, *values)] = database.execute(statement).fetchall()
        return [as_number(value or 0) for value in values]

    if not (rules := list(rules_of(contract))):
        return []
    try:
        values = measure(*rules)
    except MISTAKES:
        for rule in rules:
            try:
                measure(rule)
            except MISTAKES as error:
                cause = " ".join(str(error).partition("\nLINE")[0].split())
                raise UsageError(f"{contract.path}: {rule.key}: {cause}") from None
        raise
    return [rule.result(contract.table, value) for rule, value in zip(rules, values, strict=True)]


def rules_of(contract: Contract) -> Iterator[Rule]:
    for column in contract.columns:
        yield from _column_rules(column)
    if key := [column.name for column in contract.columns if column.primary_key]:
        # A partition holds one day, so the day adds nothing to the key.
        within_day = ", ".join(f'"{name}"' for name in key if name != "day") or "day"
        repeats = f"count(*) - count(distinct ({within_day}))"
        yield Rule(
            "primaryKey", f"{', '.join(key)} is unique", repeats, "rows repeat an earlier key"
        )
    for quality in contract.quality:
        yield _query_rule(quality)


def _column_rules(column: Column) -> Iterator[Rule]:
    quoted = f'"{column.name}"'

    def rule(key: str, promise: str, fault: str) -> Rule:
        return Rule(f"{column.name}.{key}", f"{column.name} {promise}", f"count_if({fault})")

    if column.required:
        yield rule("required", "is never null", f"{quoted} is null")
    if options := column.logical_type_options:
        for key, value in options.model_dump(by_alias=True, exclude_defaults=True).items():
            promise, fault = OPTIONS[key]
            if column.type in ("double", "float"):
                # Parquet's statistics leave out NaN, and DuckDB answers comparisons from them.
                fault += " or isnan({column})"
            yield rule(key, promise.format(value), fault.format(column=quoted, value=_sql(value)))
    if column.enum:
        known = ", ".join(_sql(entry.value) for entry in column.enum)
        yield rule("enum", "has known values", f"{quoted} not in ({known})")
    if column.unique:
        repeats = f"count({quoted}) - count(distinct {quoted})"
        yield Rule(f"{column.name}.unique", f"{column.name} has no value twice", repeats)
    for quality in column.quality:
        yield _query_rule(quality, quoted)


def _query_rule(quality: Quality, column: str = "{property}") -> Rule:
    query = quality.query.replace("{object}", "checked").replace("{property}", column)
    return Rule(
        key=f"quality.{quality.name}.query",
        name=quality.name,
        measure=f"({query.strip().removesuffix(';')}\n)::double",
        meaning=quality.description,
        limits=quality.limits,
        blocking=quality.severity == "error",
    )


def _sql(value: object) -> str:
    return str(value) if isinstance(value, int | float) else literal(str(value))
