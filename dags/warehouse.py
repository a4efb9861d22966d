"""Reads new log lines, and builds each day's sessions and landings.

This is the only Clicksift DAG to schedule, backfill or clear. It starts the model and report
runs of every day that needs them.

A run brings its own day up to date, and also any earlier day that is not, and any later day that
its new lines made stale. Runs in parallel share that work, in any order. A task that is *up for
reschedule* is waiting for another run. What is fresh is never rebuilt, so clearing is cheap.

| You see, or want | Do this |
|---|---|
| A range of days | **Trigger**, then **Backfill** |
| One day | **Trigger**, and fill in **Day**. The run's note says which day it took |
| A log came late, or settings changed | Clear any run, or wait for the next |
| `check_day` is skipped | The day has no logs. It holds nothing up |
| `check_day` failed | Its log opens with the reason. Mend the logs or settings, and clear the run |
| Another task failed | It was retried already. See its log, then clear it |
| `shard_…` tasks run out of memory | Raise `shards` in `clicksift.toml`. Results do not change |
| The day's report | The **Report** tab of its run |
"""

from airflow.sdk import DAG

from pipeline.orchestration.wiring import build, check_day, hand_over_each, ingest, stage_dag

dag: DAG
with stage_dag("warehouse", __doc__, daily=True) as dag:
    found, committed = ingest()
    first_step, runs_to_start = build("warehouse")
    [found, committed] >> first_step
    hand_over_each(runs_to_start)
    runs_to_start >> check_day(committed)
