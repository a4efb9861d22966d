"""Printing rows as a table, CSV or JSON, with log text kept as text."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from typing import Any

import click

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
NESTED = (dict, list, tuple)
_nested_json = json.JSONEncoder(default=str, ensure_ascii=False).encode

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    show_default=True,
    help="How to print the result.",
)


def printable(text: str) -> str:
    """Escape control characters, which could otherwise drive the terminal."""
    return CONTROL_CHARACTERS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def say(message: str) -> None:
    click.echo(printable(message), err=True)


def print_records(records: Sequence[Mapping[str, Any]], output_format: str) -> None:
    columns = list(records[0]) if records else []
    print_rows(columns, ([record[name] for name in columns] for record in records), output_format)


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], output_format: str) -> None:
    {"table": _print_table, "csv": _print_csv, "json": _print_json}[output_format](columns, rows)


def _print_json(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    sys.stdout.write("[")
    for number, row in enumerate(rows):
        record = _plain(dict(zip(columns, row, strict=True)))
        sys.stdout.write(("," if number else "") + "\n" + json.dumps(record, default=str))
    sys.stdout.write("\n]\n")


def _print_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_spreadsheet_cell, columns))
    writer.writerows(map(_spreadsheet_cell, row) for row in rows)


def _print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    values = [list(row) for row in rows]
    lines = [[_table_cell(value) for value in row] for row in [columns, *values]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    numeric = [
        any(isinstance(row[index], int | float | Decimal) for row in values)
        for index in range(len(columns))
    ]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = zip(line, widths, numeric, strict=True)
        padded = (cell.rjust(width) if right else cell.ljust(width) for cell, width, right in cells)
        click.echo("  ".join(padded).rstrip())


def _plain(value: Any) -> Any:
    """The value in JSON's own types; JSON has no NaN or infinity."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value


def _spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(FORMULA_STARTS) else value
    return _nested_json(_plain(value)) if isinstance(value, NESTED) else value


def _table_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.4f}" if abs(value) >= 0.001 or value == 0 else f"{value:.2e}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_table_cell, value))
    return printable(str(value)).replace("\n", "\\n").replace("\t", "\\t")
