"""The whole job, log to report, as a process with default settings.

    python -m benchmarks.daily_job DATA_DIR [--logs DIR]... [--baseline COMMAND] [--only SECTION]

DATA_DIR holds blog/access.log.gz. Each --logs folder holds combined logs, *.log, one a day.
The baseline is a command that takes such a folder.
"""

import argparse
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.log_shapes import write_shapes
from benchmarks.processes import CLICKSIFT, Cost, cost_of, print_table
from pipeline.simulation import simulate_logs

SIDE_BY_SIDE = ("Input", "Clicksift", "CPU", "Memory", "Other", "Its memory", "Speed ratio")
SECTIONS = ("large", "shapes", "small", "years")
Row = Sequence[object]


def fresh_run(*logs: Path) -> Cost:
    with TemporaryDirectory() as project:
        return cost_of(CLICKSIFT, "run", "--project", project, *logs)


def beside(name: str, ours: Cost, other: Cost | None) -> Row:
    own = (f"{ours.seconds:.1f} s", f"{ours.cpu_seconds:.1f} s", f"{ours.megabytes:,.0f} MB")
    if other is None:
        return (name, *own, "", "", "")
    theirs = (f"{other.seconds:.1f} s", f"{other.megabytes:,.0f} MB")
    return (name, *own, *theirs, f"{other.seconds / ours.seconds:.2f}")


def against_baseline(folders: Sequence[Path], baseline: str | None) -> Iterator[Row]:
    for folder in folders:
        readable = baseline and any(folder.glob("*.log"))
        other = cost_of(*shlex.split(baseline), folder) if baseline and readable else None
        size = sum(path.stat().st_size for path in folder.iterdir())
        yield beside(f"{folder.name} ({size / 1e9:.2f} GB)", fresh_run(folder), other)


def repeated(name: str, *command: str | Path) -> Row:
    costs = [cost_of(*command) for _ in range(5)]
    return single(name, Cost(*map(median, zip(*costs, strict=True))))


def single(name: str, cost: Cost) -> Row:
    return name, f"{cost.seconds:.2f} s", f"{cost.megabytes:,.0f} MB"


def small(blog: Path, scratch: Path) -> Iterator[Row]:
    command = (CLICKSIFT, "--project", scratch / "blog")
    count = "select count(*) from landings"
    python = f"import pipeline; pipeline.connect({str(scratch / 'blog')!r}).sql({count!r}).show()"
    yield single("`run`, the blog", cost_of(*command, "run", blog))
    yield repeated("`run`, nothing new", *command, "run", blog)
    yield repeated("`status`", *command, "status")
    yield repeated("`sql`, a count", *command, "sql", count)
    yield repeated("`pipeline.connect`, the same count", sys.executable, "-c", python)
    yield repeated("`--help`", CLICKSIFT, "--help")


def years(days: int, scratch: Path) -> Iterator[Row]:
    logs = simulate_logs(scratch / "logs", date(2024, 1, 1), days + 1, sessions_per_day=30)
    command = (CLICKSIFT, "--project", scratch / "years")
    for stored in (5, days // 5, days):
        yield single(f"Building up to {stored:,} days", cost_of(*command, "run", *logs[:stored]))
        cost = cost_of(*command, "run", *logs[: stored + 1])
        yield single(f"One new day, {stored:,} stored", cost)
    yield repeated(f"Nothing new, {days:,} stored", *command, "run", scratch / "logs")
    yield repeated(
        f"`sql`, a count, {days:,} stored", *command, "sql", "select count(*) from metrics"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--logs", type=Path, action="append", default=[])
    parser.add_argument("--baseline")
    parser.add_argument(
        "--only", choices=SECTIONS, action="append", help="default: the first three"
    )
    parser.add_argument("--days", type=int, default=500, help="stored days, for `years`")
    given = parser.parse_args()
    chosen = given.only or SECTIONS[:3]
    first_log = min(given.logs[0].glob("*.log")) if given.logs else None
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        if "large" in chosen and given.logs:
            print_table(SIDE_BY_SIDE, against_baseline(given.logs, given.baseline))
        if "shapes" in chosen and first_log:
            shapes = scratch / "shapes"
            write_shapes(first_log, 2_000_000, shapes)
            print_table(SIDE_BY_SIDE, against_baseline(sorted(shapes.iterdir()), given.baseline))
            shutil.rmtree(shapes)
        if "small" in chosen:
            blog = given.data / "blog" / "access.log.gz"
            print_table(("Command", "Time", "Memory"), small(blog, scratch))
        if "years" in chosen:
            print_table(("Simulated small days", "Time", "Memory"), years(given.days, scratch))


if __name__ == "__main__":
    main()
