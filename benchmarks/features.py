"""Each feature beside the daily job, as a process, one after another on the same project.

    python -m benchmarks.features LOG_DIR [--released CHECKOUT] [--rebuilds] [--only FEATURE]

LOG_DIR holds two or more days, a file each: combined logs, or GA4's exports as Parquet. In a log,
the address stands in for the site's own visitor id. CHECKOUT holds the code that wrote format 1.
"""

import argparse
import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

import pipeline
from benchmarks.processes import CLICKSIFT, cost_of, print_table
from pipeline.settings import SETTINGS_FILE
from pipeline.warehouse.layout import VERSIONS

FEATURES = ("goals", "periods", "compare", "score", "audience", "erase", "zone", "forget")
HEADER = ("Feature", "Time", "CPU", "Memory")
COMMAND = "from pipeline.cli import main; main()"
# The command stops before it builds, and the next `run` takes up from there.
WITHOUT_REBUILD = f"""
from pipeline.runs import running
running.run_steps = lambda project, *_, **__: running.tidy(project) or running.RunSummary()
{COMMAND}
"""
SCORE = "import pipeline, sys; pipeline.load_model(sys.argv[1]).score(sys.argv[2])"
Row = Sequence[str]


class Site:
    def __init__(self, logs: list[Path], folder: Path, size: int, rebuilds: bool) -> None:
        self._logs, self._folder, self._size, self._rebuilds = logs, folder, size, rebuilds
        self._is_table = logs[0].suffix == ".parquet"
        self._options = ("--project", folder)
        self._settings = folder / SETTINGS_FILE
        visitor = "" if self._is_table else 'columns.visitor = "remote_addr"\n'
        paths = json.dumps(list(map(str, logs)))
        self._settings.write_text(f"[[sources]]\npaths = {paths}\n{visitor}")

    def start(self, released: Path | None) -> Iterator[Row]:
        if not released:
            yield self._command("The first `run`", "run")
            return
        old = f"import sys; sys.path.insert(0, {str(released)!r}); {COMMAND}"
        cost_of(sys.executable, "-c", old, *self._options, "run")
        yield self._command("Migration, by `status`", "status")
        yield self._command("The `run` after it", "run")

    def goals(self) -> Iterator[Row]:
        common = "select page from requests group by page order by count(*) desc, page limit 10"
        with self._settings.open("a") as settings:
            for number, (page,) in enumerate(self._select(common)[2::7]):
                settings.write(f"[goals.page{number}]\nreach = {json.dumps([page])}\n")
        yield self._command("`run` with two more goals", "run")

    def periods(self) -> Iterator[Row]:
        for kind in ("week", "month"):
            shutil.rmtree(self._folder / "warehouse" / VERSIONS / f"{kind}_report")
        yield self._command("`run` for all week and month pages", "run")

    def compare(self) -> Iterator[Row]:
        days = [day for (day,) in self._select("select distinct day from landings order by day")]
        halves = days[: len(days) // 2], days[len(days) // 2 :]
        ranges = (f"{half[0]}..{half[-1]}" for half in halves)
        yield self._command("`compare`, half with half", "compare", *ranges)

    def score(self) -> Iterator[Row]:
        for rows in self._two_sizes(self._rows()):
            file = self._write(rows, "scored")
            name = f"{len(rows):,} lines"
            yield self._command(f"`score`, {name}", "score", file, "--format", "csv")
            python = (sys.executable, "-c", SCORE, self._folder, file)
            yield measured(f"`model.score`, {name}", *python)

    def audience(self) -> Iterator[Row]:
        for ids in self._two_sizes(self._ids(self._rows()).unique(maintain_order=True)):
            options = ("--ids", self._write(ids, "ids"), "--format", "csv")
            yield self._command(f"`audience`, {len(ids):,} ids", "audience", *options)

    def erase(self) -> Iterator[Row]:
        visitor = self._ids(self._rows()).head(1).collect().item()
        yield from self._then_run(
            "`erase`, a visitor of the last day", "erase", "--visitor", visitor, "--yes"
        )

    def zone(self) -> Iterator[Row]:
        self._settings.write_text(f'timezone = "Asia/Tokyo"\n{self._settings.read_text()}')
        yield from self._then_run("Another time zone", "run")

    def forget(self) -> Iterator[Row]:
        yield from self._then_run("`forget`, the last file", "forget", self._logs[-1], "--yes")

    def _command(self, name: str, *arguments: object) -> Row:
        return measured(name, CLICKSIFT, *self._options, *arguments)

    def _then_run(self, name: str, *arguments: object) -> Iterator[Row]:
        yield measured(name, sys.executable, "-c", WITHOUT_REBUILD, *self._options, *arguments)
        if self._rebuilds:
            yield self._command("The rebuild after it", "run")

    def _select(self, query: str) -> list[Any]:
        with pipeline.connect(self._folder) as connection:
            return connection.sql(query).fetchall()

    def _rows(self) -> pl.LazyFrame:
        """The last file's first."""
        scan: Any = pl.scan_parquet if self._is_table else pl.scan_lines
        return pl.concat(map(scan, reversed(self._logs)), how="diagonal_relaxed")

    def _ids(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        address = pl.col("line").str.extract(r"^(\S+)")
        return rows.select(line=pl.col("user_pseudo_id") if self._is_table else address)

    def _two_sizes(self, rows: pl.LazyFrame) -> list[pl.DataFrame]:
        """The usual and ten times that, or a tenth and all of what there is."""
        many = rows.head(10 * self._size).collect(engine="streaming")
        return [many.head(len(many) // 10), many]

    def _write(self, rows: pl.DataFrame, name: str) -> Path:
        path = self._folder / name
        if rows.columns == ["line"]:
            rows.write_csv(path, include_header=False, quote_style="never")
        else:
            rows.write_parquet(path)
        return path


def measured(name: str, *command: object) -> Row:
    seconds, cpu_seconds, megabytes = cost_of(*command)
    return name, f"{seconds:.1f} s", f"{cpu_seconds:.1f} s", f"{megabytes:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path)
    parser.add_argument("--released", type=Path)
    parser.add_argument("--rebuilds", action="store_true", help="after erase, zone and forget")
    parser.add_argument("--size", type=int, default=100_000, help="the usual lines, and ids")
    parser.add_argument("--only", choices=FEATURES, action="append")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        logs = sorted(given.logs.resolve().iterdir())
        site = Site(logs, Path(folder), given.size, given.rebuilds)
        parts = [site.start(given.released and given.released.resolve())]
        parts += [getattr(site, name)() for name in FEATURES if name in (given.only or FEATURES)]
        print_table(HEADER, (row for part in parts for row in part))


if __name__ == "__main__":
    main()
