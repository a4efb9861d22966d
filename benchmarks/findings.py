"""How many of the findings that the reports show hold in the following week, on real sites.

python -m benchmarks.findings DATA_DIR [--keep DIR]
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.click import SITES
from pipeline.engine.planner import Planner
from pipeline.findings.landings import Landings, recent_days
from pipeline.findings.likeness import Likeness
from pipeline.findings.search import search
from pipeline.ingest.intake import ingest
from pipeline.models.landings import read_coded
from pipeline.models.samples import Sample, Window
from pipeline.report.evidence import rows_in
from pipeline.runs.opening import open_project
from pipeline.runs.running import run_steps
from pipeline.settings import SETTINGS_FILE
from pipeline.steps.registry import plan

FEWEST_DAYS_OF_A_WEEK = 3
SHUFFLES = 50
COLUMNS = ("Reports", "Findings", "Same direction", "Half the size", "Clear", "Shuffled")
SIZE = 10**6


def built(site: str, data: Path, folder: Path) -> Planner:
    if not (folder / SETTINGS_FILE).exists():
        folder.mkdir(parents=True)
        (folder / SETTINGS_FILE).write_text(SITES[site].replace("DATA", str(data.resolve())))
        ingest(project := open_project(folder))
        run_steps(project)
    return plan(open_project(folder))


def tallies(planner: Planner, goal: str, days: dict[date, pa.Table]) -> Counter[str]:
    """Each report's findings, in its order, against like landings of the next seven days."""
    tally: Counter[str] = Counter()
    for day in days:
        week = {one: rows for one, rows in days.items() if day < one <= day + timedelta(days=7)}
        rows = rows_in(planner.stored_files("pattern_results", day, goal=goal))
        shown = [row for row in rows if row["status"] != "faded"]
        if len(week) < FEWEST_DAYS_OF_A_WEEK or not shown:
            continue
        landings = Landings(Window(week).sample(SIZE, SIZE))
        likeness = Likeness(landings)
        tally.update(reports=1, findings=len(shown))
        for row in shown:
            members, promised = (
                landings.matching(row["items"]),
                row["click_rate"] - row["like_rate"],
            )
            excess = likeness.strata(row["items"]).excess(members)
            likeness.allow_for(row["items"])
            kept = excess.amount / (landings.count(members) or 1) / promised
            is_clear = excess.is_clear(1 if promised > 0 else -1)
            tally.update(direction=int(kept > 0), size=int(kept > 0.5), clear=int(is_clear))
    return tally


def false_alarms(planner: Planner, days: dict[date, pa.Table]) -> int:
    """Of searches of the last window with its labels shuffled."""
    settings, random = planner.project.settings, np.random.default_rng(0)
    size = settings.model.sample_size
    sample = recent_days(Window(days), settings.model.window_days).sample(size, size)
    alarms = 0
    for _ in range(SHUFFLES):
        rows = sample.rows.drop_columns("reached").take(random.permutation(len(sample.rows)))
        rows = rows.append_column("reached", sample.rows["reached"])
        alarms += bool(search(Landings(Sample(rows, sample.population, sample.ages)), settings))
    return alarms


def site_rows(site: str, planner: Planner) -> Iterator[list[str]]:
    for goal in planner.project.settings.goal_names:
        stored = planner.published_days("reservoirs", goal=goal)
        days = {day: read_coded(planner.stored_files("reservoirs", day, goal)[0]) for day in stored}
        days = {day: rows for day, rows in days.items() if len(rows)}
        tally = tallies(planner, goal, days)
        held, shown = (tally[name] for name in ("direction", "size", "clear")), tally["findings"]
        yield [
            f"{site}, {goal}",
            *(str(tally[name]) for name in ("reports", "findings")),
            *(f"{count / shown:.0%}" if shown else "" for count in held),
            f"{false_alarms(planner, days)} of {SHUFFLES}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds shop/ and blog/")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the projects, or use them")
    options = parser.parse_args()
    print("| Goal |", " | ".join(COLUMNS), "|\n|---" + "|--:" * len(COLUMNS) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for site in ("shop", "blog"):
            planner = built(site, options.data, (options.keep or Path(scratch)) / site)
            for row in site_rows(site, planner):
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
