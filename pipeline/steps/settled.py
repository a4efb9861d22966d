"""Noting that nothing is due, so that the next run need not plan years of days to find that out."""

import xxhash

from pipeline.steps.planner import PRODUCERS, STEP_BY_NAME, Planner
from pipeline.steps.report_index import INDEX_KEY
from pipeline.warehouse.layout import output_key, receipt_key

SETTLED_KEY = ".settled"


def snapshot(planner: Planner) -> str:
    """Of the stamps of all derived files."""
    project = planner.project
    store, reports = project.store.survey(), project.reports.survey()
    hasher = xxhash.xxh3_128()
    for day in map(str, planner.calendar.days):
        keys = [receipt_key(step, day) for step in STEP_BY_NAME]
        keys += [output_key(output, day) for output in PRODUCERS]
        stamps = [*map(store.stamp, keys), *map(reports.stamp, (f"{day}.html", f"{day}.json"))]
        hasher.update(repr([stamp and tuple(stamp) for stamp in stamps]).encode())
    return hasher.hexdigest()


def is_settled(planner: Planner) -> bool:
    noted = (planner.project.store.read(SETTLED_KEY) or b"").decode(errors="replace")
    inputs, _, files = noted.partition("\n")
    return inputs == _inputs(planner) and files == snapshot(planner)


def note_settled(planner: Planner, state: str) -> None:
    """`state` is a snapshot from before the plan that found nothing due."""
    planner.project.store.write(SETTLED_KEY, f"{_inputs(planner)}\n{state}".encode())


def _inputs(planner: Planner) -> str:
    project = planner.project
    revisions = [(step.name, step.revision) for step in STEP_BY_NAME.values()]
    held = [part.digest for parts in planner.parts.values() for part in parts]
    facts = (revisions, held, list(planner.expired), project.reports.stamp(INDEX_KEY))
    return xxhash.xxh3_128_hexdigest(f"{project.settings.model_dump_json()}{facts}".encode())
