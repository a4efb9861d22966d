"""What each task of the warehouse DAG costs on a large day: the basis of the sizing table."""

import json
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from benchmarks.processes import Cost, timed
from pipeline.engine.building import open_builder
from pipeline.engine.shard import Shard
from pipeline.engine.step import Task
from pipeline.ingest.intake import ingest
from pipeline.quality.expectations import load_great_expectations
from pipeline.settings import SETTINGS_FILE
from pipeline.settings.goals import CLICK
from pipeline.steps.registry import GRAPH, STEPS, plan
from pipeline.warehouse.project import Project

SHARDS = 2
MANY_SHARDS = 64


def run_task(folder: Path, step: str | None, shard: Shard | None) -> Cost:
    """In a process that starts as warm as a worker's."""
    load_great_expectations()
    project = Project(folder)

    def build(name: str) -> None:
        planner = plan(project)
        task = Task(name, planner.calendar.days[0], CLICK * GRAPH.steps[name].per_goal)
        with open_builder(project) as builder:
            if shard:
                builder.build_shard(planner, task, shard)
            else:
                builder.build(planner, task)

    return timed(build, step)[0] if step else timed(ingest, project)[0]


@click.command()
@click.argument("log", type=click.Path(exists=True, resolve_path=True))
def main(log: str) -> None:
    """LOG is the access log of one large day. Linux only."""
    os.environ["CLICKSIFT_KEY"] = "a key for the benchmark"
    tasks: list[tuple[str, str | None, Shard | None]] = [("Parse and commit", None, None)]
    for name, is_sharded in ((s.name, s.build_shard) for s in STEPS if s.stage == "warehouse"):
        if is_sharded:
            shards = [Shard(0, MANY_SHARDS), *(Shard(index, SHARDS) for index in range(SHARDS))]
            tasks += [(f"`{name}`, shard {s.index + 1} of {s.count}", name, s) for s in shards]
            tasks.append((f"`{name}`, merge and checks", name, None))
        else:
            tasks.append((f"`{name}`", name, None))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        settings = f"shards = {SHARDS}\n[[sources]]\npaths = [{json.dumps(log)}]\n"
        (folder / SETTINGS_FILE).write_text(settings)
        print("| Task | CPU, s | Peak memory, GB |\n|---|---:|---:|")
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            for label, step, shard in tasks:
                _, seconds, megabytes = pool.submit(run_task, folder, step, shard).result()
                print(f"| {label} | {seconds:.2f} | {megabytes / 1000:.2f} |", flush=True)
        planner = plan(Project(folder))
        count = planner.request_count(planner.calendar.days[0])
        size = sum(file.stat().st_size for file in folder.glob("warehouse/requests/*/*"))
        print(f"\n{count:,} requests, stored in {size / 10**6:.0f} MB.")


if __name__ == "__main__":
    main()
