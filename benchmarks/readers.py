"""Queries while a simulated day is replaced as fast as can be, by each of two versions in turn.

python -m benchmarks.readers [--seconds 5]
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

import pipeline
from benchmarks.processes import print_table
from pipeline.ingest.intake import ingest
from pipeline.runs.running import run_steps
from pipeline.settings import Settings
from pipeline.settings.goals import ClickGoal
from pipeline.settings.traffic import SessionSettings
from pipeline.simulation import simulate_logs
from pipeline.warehouse.layout import output_key
from pipeline.warehouse.project import Project

TABLES = ("sessions", "landings")
# The first stored column is the likeliest to start at the same byte in both versions.
QUERY = "select count(*), sum(session_id), count_if(clicked), sum(hash(started_at)) from {}"
CHANGES = {
    "Other rows": (Settings(), Settings(sessions=SessionSettings(gap_minutes=1))),
    "Other labels": (Settings(), Settings(goal=ClickGoal(reach=("/shop",)))),
    "Other rows, 3 shards": (
        Settings(shards=3),
        Settings(shards=3, sessions=SessionSettings(gap_minutes=1)),
    ),
}


def race(project: Project, table: str, key: str, versions: dict, seconds: float) -> tuple:
    """`versions` has the right answer for each content of the file."""
    end, outcomes = time.monotonic() + seconds, Counter[str]()

    def replace() -> int:
        count, contents = 0, list(versions)
        while time.monotonic() < end:
            project.store.write(key, contents[count % 2])
            count += 1
        return count

    with pipeline.connect(project) as reader, ThreadPoolExecutor(1) as pool:
        replacements = pool.submit(replace)
        while not replacements.done():
            try:
                answer = reader.execute(QUERY.format(table)).fetchall()
                outcomes["right" if answer in versions.values() else "wrong"] += 1
            except duckdb.Error:
                outcomes["error"] += 1
    return table, replacements.result(), outcomes["right"], outcomes["error"], outcomes["wrong"]


def races(seconds: float) -> Iterator[tuple]:
    day = date(2026, 3, 10)
    for change, both_settings in CHANGES.items():
        versions: dict[str, dict] = {table: {} for table in TABLES}
        with TemporaryDirectory() as folder:
            logs = simulate_logs(Path(folder, "logs"), day, days=1)
            for settings in both_settings:
                project = Project(folder, settings)
                ingest(project, list(map(str, logs)))
                run_steps(project, stages=["warehouse"])
                with pipeline.connect(project) as reader:
                    for table in TABLES:
                        content = project.store.read(output_key(table, day))
                        versions[table][content] = reader.execute(QUERY.format(table)).fetchall()
            for table in TABLES:
                key = output_key(table, day)
                yield change, *race(project, table, key, versions[table], seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5)
    header = ("Versions", "Table", "Replacements", "Right answers", "Errors", "Wrong answers")
    print_table(header, races(parser.parse_args().seconds))


if __name__ == "__main__":
    main()
