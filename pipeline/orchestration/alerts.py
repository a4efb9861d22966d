"""What a run has to tell the user: failed days, and sources that have gone silent."""

import json
from datetime import date

from pipeline.steps.planner import STEP_BY_NAME, Planner, Task
from pipeline.steps.step import Stage
from pipeline.warehouse.layout import failure_key


def failures_of_day(planner: Planner, day: date, stage: Stage) -> list[str]:
    if day not in planner.calendar.days:
        return []
    tasks = [Task(name, day) for name, step in STEP_BY_NAME.items() if step.stage == stage]
    reasons = (planner.failure(task) for task in tasks if planner.state(task) == "failed")
    return [reason for reason in reasons if reason]


def untold_failures(planner: Planner) -> list[str]:
    """Those that no run has told of yet. One bad day must not fail every run after it."""
    store, reasons = planner.project.store, []
    for task in planner.due(stages=["warehouse"]):
        if planner.state(task) == "failed" and (reason := planner.failure(task)):
            record = json.loads(store.read(failure_key(*task)) or b"{}")
            if not record.get("told"):
                store.write(failure_key(*task), json.dumps(record | {"told": True}).encode())
                reasons.append(reason)
    return reasons
