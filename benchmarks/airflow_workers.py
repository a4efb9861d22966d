"""The sharded steps of a large day on one Celery worker and on two, each held to one core.

It starts the services of docker-compose.yml as the cluster test does, so it needs the programs
of tests/cluster/install.sh, and Linux.
"""

import json
import os
import re
import tempfile
from collections import defaultdict
from datetime import date, datetime
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from pipeline.ingest.intake import ingest
from pipeline.orchestration.runs import dag_id_of
from pipeline.settings import SETTINGS_FILE
from pipeline.steps.registry import STEPS, plan
from pipeline.warehouse.layout import receipt_key
from pipeline.warehouse.project import Project

SHARDED = [step.name for step in STEPS if step.build_shard]


def seconds_by_task(stack: Any, project: Project, day: date) -> dict[str, float]:
    """From the first start to the last end of each task's instances."""
    project.store.delete(receipt_key(day))
    run_id = stack.client.trigger(day)
    path = f"dags/{dag_id_of('warehouse')}/dagRuns/{run_id}"
    stack.services.wait_for(lambda: stack.client.call("GET", path)["end_date"], pause=3)
    times: dict[str, list[datetime]] = defaultdict(list)
    for task in stack.client.task_instances(dag_id_of("warehouse"), run_id):
        if re.match("shard_|merge_", task["task_id"]):
            if task["state"] != "success":
                raise click.ClickException(f"{task['task_id']} ended as {task['state']}.")
            times[task["task_id"]] += map(
                datetime.fromisoformat, (task["start_date"], task["end_date"])
            )
    return {name: (max(ends) - min(ends)).total_seconds() for name, ends in times.items()}


@click.command()
@click.argument("log", type=click.Path(exists=True, resolve_path=True))
@click.option("--shards", default=4)
def main(log: str, shards: int) -> None:
    """LOG is the access log of one large day."""
    os.environ["CLICKSIFT_KEY"] = key = "a key for the benchmark"
    native_stack = import_module("tests.cluster.stack").native_stack
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        settings = f"shards = {shards}\n[[sources]]\npaths = [{json.dumps(log)}]\n"
        (folder / SETTINGS_FILE).write_text(settings)
        project = Project(folder)
        ingest(project)
        planner = plan(project)
        day = planner.calendar.days[0]
        rounds = []
        with native_stack(folder, folder, CLICKSIFT_KEY=key, TASKS_PER_WORKER="1") as stack:
            stack.overrides["AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE"] = "False"
            stack.start_airflow(workers=())
            stack.client.call("PATCH", f"dags/{dag_id_of('model')}", {"is_paused": True})
            for core in cores[:2]:
                name = f"worker-{core}"
                stack.start_worker(name)
                os.sched_setaffinity(stack.services.processes[name].pid, {core})
                stack.services.wait_for(lambda host=name: stack.is_healthy("worker", host), 300)
                rounds.append(seconds_by_task(stack, project, day))

    one, two = rounds
    rows = {f"`shard_{step}`": [f"shard_{step}"] for step in SHARDED}
    rows["All shards"] = [f"shard_{step}" for step in SHARDED]
    rows["All shards and their merges"] = list(one)
    print(f"{planner.request_count(day):,} requests in {shards} shards.\n")
    print("| Tasks | One worker, s | Two workers, s | Speed-up |\n|---|---:|---:|---:|")
    for label, names in rows.items():
        slow, fast = (sum(seconds[name] for name in names) for seconds in (one, two))
        print(f"| {label} | {slow:.1f} | {fast:.1f} | {slow / fast:.2f} |")


if __name__ == "__main__":
    main()
