"""What the daily report and the index cost.

    python -m benchmarks.report DATA_DIR [--logs LOG...]

DATA_DIR holds blog/access.log.gz. `--logs` adds a row for other logs, such as some busy days.
"""

import argparse
import random
import tempfile
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.processes import timed
from pipeline.engine.building import open_builder
from pipeline.ingest.intake import ingest
from pipeline.report.index import IndexDay, index_html
from pipeline.runs.report_index import write_index
from pipeline.simulation import simulate_logs
from pipeline.steps.registry import plan
from pipeline.warehouse.project import Project

INDEX_DAYS = 3 * 365


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--logs", type=Path, nargs="+", default=[])
    arguments = parser.parse_args()
    print(
        "| Logs | Days | Requests a day | Report, CPU s a day | Share of the day's steps "
        "| Largest page, KB | Unchanged index, CPU s |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cases = {
            "blog": [arguments.data / "blog/access.log.gz"],
            "demo (simulated)": simulate_logs(folder / "logs", date(2026, 3, 2)),
            "given": arguments.logs,
        }
        for name, logs in cases.items():
            if logs:
                (folder / name).mkdir()
                print(f"| {name} | {' | '.join(measure(Project(folder / name), logs))} |")
    days = made_up_days()
    seconds = cpu_seconds(partial(index_html, days, ""))
    size = len(index_html(days, "").encode()) / 1000
    print(f"\nRendering an index of {len(days):,} made-up days: {seconds:.2f} s, {size:,.0f} KB.")


def measure(project: Project, logs: Sequence[Path]) -> list[str]:
    """Medians leave out the first day, which pays for imports and has no model to judge."""
    ingest(project, [str(log.resolve()) for log in logs])
    planner = plan(project)
    days = planner.calendar.days
    report, whole = dict.fromkeys(days, 0.0), dict.fromkeys(days, 0.0)
    report_tasks = set(planner.due()) - set(planner.due(stages=["warehouse", "model"]))
    with open_builder(project) as builder:
        for task in planner.due():
            seconds = cpu_seconds(partial(builder.build, planner, task))
            whole[task.day] += seconds
            report[task.day] += seconds * (task in report_tasks)
    write_index(planner)
    unchanged = cpu_seconds(partial(write_index, planner))
    largest = max(page.stat().st_size for page in project.reports.store.local.glob("*.html"))
    return [
        str(len(days)),
        f"{median(map(planner.request_count, days)):,.0f}",
        f"{median(report[day] for day in days[1:]):.2f}",
        f"{median(report[day] / whole[day] for day in days[1:]):.0%}",
        f"{largest / 1000:.0f}",
        f"{unchanged:.3f}",
    ]


def made_up_days() -> list[IndexDay]:
    rng, days = random.Random(0), []
    for number in range(INDEX_DAYS):
        shares = {"click_rate": rng.gauss(0.3, 0.01), "auc": rng.gauss(0.7, 0.01)}
        headline = {
            "landings": rng.randrange(9000, 11000),
            "bot_sessions": rng.randrange(2000),
            **shares,
            **{f"{name}_low": share - 0.02 for name, share in shares.items()},
            **{f"{name}_high": share + 0.02 for name, share in shares.items()},
            **dict.fromkeys(("is_auc_pooled", "is_cut_short", "has_holes"), False),
            "moved": {},
            "note": None,
            "answers": dict.fromkeys(("data", "model", "change"), ""),
        }
        days.append(IndexDay(date(2026, 1, 1) + timedelta(days=number), "complete", None, headline))
    return days


def cpu_seconds(work: Callable[[], object]) -> float:
    return timed(work)[0].cpu_seconds


if __name__ == "__main__":
    main()
