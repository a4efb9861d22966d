"""Reading what is published, outside any step."""

from datetime import date
from pathlib import Path

from pipeline.steps.planner import Planner
from pipeline.warehouse.layout import RECORD_TABLES


def stored_files(planner: Planner, name: str, day: date) -> list[Path]:
    """Local paths of a day of a table or output; none if it is not there."""
    if name in RECORD_TABLES:
        return [
            planner.project.store.fetch(part.key) for part in planner.parts.get((name, day), ())
        ]
    store, key = planner.location(name, day)
    return [store.fetch(key) for _ in planner.published_days(name, [day])]
