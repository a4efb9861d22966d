"""Clearing away what killed runs left behind, and what derives from days that are gone."""

import json
from datetime import date
from pathlib import Path

import xxhash

from pipeline.steps.planner import PRODUCERS, STEP_BY_NAME, Planner, Task
from pipeline.warehouse.layout import output_key, receipt_key
from pipeline.warehouse.project import Project

DAYS_KEY = ".tidied-days"


def tidy(project: Project) -> None:
    project.store.sweep_scratch()
    project.reports.sweep_scratch()
    with project.store.lock():
        planner = Planner(project)
        _sweep_pieces(planner)
        # Listing years of partitions is slow, and only a change of days can orphan any.
        days = xxhash.xxh3_128_hexdigest(repr(planner.calendar.days).encode()).encode()
        if project.store.read(DAYS_KEY) != days:
            _sweep_vanished_days(planner)
            project.store.write(DAYS_KEY, days)


def restamp(planner: Planner) -> None:
    """After a copy of the warehouse, note the new stamps, so that files are not hashed again."""
    if not planner.copied_days:
        return
    store = planner.project.store
    with store.lock():
        current = Planner(planner.project)
        for task in (Task(step, day) for day in planner.copied_days for step in STEP_BY_NAME):
            if receipt := current.receipt(task):
                store.write(receipt_key(*task), json.dumps(receipt).encode())


def _sweep_pieces(planner: Planner) -> None:
    store = planner.project.store
    for key in store.keys("pieces"):
        _, step, day, fingerprint, *_ = key.split("/")
        task = Task(step, date.fromisoformat(day))
        if fingerprint != planner.fingerprint(task) or planner.is_published(task, fingerprint):
            store.delete(key)


def _sweep_vanished_days(planner: Planner) -> None:
    project = planner.project
    kept = {str(day) for day in planner.calendar.days}
    folders = {output_key(output, "").partition("/")[0] for output in PRODUCERS}
    for folder in sorted(folders | {"receipts", "failures"}):
        for key in project.store.keys(folder):
            day = key.split("/")[1].removeprefix("day=")
            if day[0].isdigit() and day not in kept:
                project.store.delete(key)
                if Path(key).name == "report.json":
                    project.reports.delete(f"{day}.html")
                    project.reports.delete(f"{day}.json")
