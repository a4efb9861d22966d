"""`sql`: one query, or a shell."""

import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipeline.cli.options import project_option
from pipeline.cli.output import print_rows, say
from pipeline.errors import UsageError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

    from pipeline.warehouse.project import Project

FORMATS = ("table", "csv", "json", "parquet")
TABLE_ROWS = 1000


@click.command()
@click.argument("query", required=False)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(FORMATS),
    help="How to give the result.  [default: by the suffix of --output, else table]",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the result to this file.",
)
@project_option
def sql(
    project: "Project", query: str | None, output_format: str | None, output: Path | None
) -> None:
    """Query the warehouse. Without QUERY, read standard input or open a shell."""
    import duckdb

    from pipeline.runs.opening import connect

    suffix = output.suffix.lower().lstrip(".") if output else ""
    chosen = output_format or (suffix if suffix in FORMATS else "table")
    if chosen == "parquet" and not output:
        raise UsageError("--format parquet needs --output FILE.")
    with connect(project) as database:
        if query is None and sys.stdin.isatty() and not output:
            _shell(database, chosen)
            return
        try:
            result = database.sql(sys.stdin.read() if query is None else query)
            if result is not None and output:
                _export(result, chosen, output)
            elif result is not None:
                _print(result, chosen)
        except duckdb.Error as error:
            raise UsageError(str(error)) from None


def _shell(database: "DuckDBPyConnection", output_format: str) -> None:
    import readline  # noqa: F401 - gives input() its line editing and history

    import duckdb

    say("End each query with a semicolon. `show tables;` lists the tables; Ctrl-D leaves.")
    text = ""
    with suppress(EOFError):
        while True:
            try:
                text += input("      ...> " if text else "clicksift> ") + "\n"
                if text.strip() and not text.rstrip().endswith(";"):
                    continue
                if text.strip() and (result := database.sql(text)) is not None:
                    _print(result, output_format)
            except duckdb.Error as error:
                say(str(error))
            except (KeyboardInterrupt, RuntimeError):  # DuckDB reports Ctrl-C as a RuntimeError.
                say("Interrupted.")
            text = ""


def _export(result: "DuckDBPyRelation", output_format: str, output: Path) -> None:
    """A query that fails half-way must not cost the user an earlier export."""
    draft = output.with_name(f".{output.name}.part")
    try:
        if output_format == "parquet":
            result.to_parquet(str(draft))
        else:
            with draft.open("w", encoding="utf-8", newline="") as file, redirect_stdout(file):
                _print(result, output_format)
        draft.replace(output)
    finally:
        draft.unlink(missing_ok=True)


def _print(result: "DuckDBPyRelation", output_format: str) -> None:
    names = _distinct_names(result.columns)
    if output_format != "table":
        print_rows(names, result.iter_rows(), output_format)
        return
    rows = result.limit(TABLE_ROWS + 1).fetchall()
    print_rows(names, rows[:TABLE_ROWS], output_format)
    if len(rows) > TABLE_ROWS:
        say(f"Only the first {TABLE_ROWS:,} rows are shown. --format csv gives them all.")


def _distinct_names(names: list[str]) -> list[str]:
    """A JSON object would keep only one of two columns with the same name."""
    return [
        f"{name}_{names[:index].count(name)}" if name in names[:index] else name
        for index, name in enumerate(names)
    ]
