"""Reads new log lines, and builds each day's sessions, outcomes, landings and reservoirs.

This is the only Clicksift DAG to schedule, backfill or clear. It starts the model and report runs.

A run brings up to date its own day, all earlier days, and later days that went stale. Runs take
turns, and the first of a backfill does the work of all. What is fresh is never rebuilt, so clearing
is cheap.

| You see, or want | Do this |
|---|---|
| A range of days | **Trigger**, then **Backfill** |
| One day | **Trigger**, and fill in **Day**. The run's note says which day it took |
| A log came late, or settings changed | Clear any run, or wait for the next |
| `find_logs` is *up for reschedule* | Nothing: it waits for another run |
| `find_logs` is skipped | There was nothing to read or to build |
| `check_day` is skipped | The day has no logs. It holds nothing up |
| A task failed | The run's note gives the reason. Mend it, and clear the run or its failed tasks |
| `shard_…` tasks run out of memory | Raise `shards` in `clicksift.toml`. Results do not change |
| The day's report | The **Report** tab of its run |
"""

from airflow.sdk import DAG

from pipeline.orchestration.tasks import check_day
from pipeline.orchestration.wiring import build_in_shards, ingest, last_task, stage_dag

dag: DAG
with stage_dag("warehouse", __doc__, daily=True) as dag:
    build_in_shards("warehouse", after=ingest()) >> last_task(check_day)
