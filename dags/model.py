"""Merges the window's reservoirs, mines patterns, trains the day's models and scores the day.

`clicksift_warehouse` starts one run a day here, named by the day, and clears it again when the
day's inputs change. Backfill that DAG, and leave this one unpaused.

| You see, or want | Do this |
|---|---|
| A task is *up for reschedule* | Nothing: it waits for an earlier day, or for new logs |
| A task failed | Its log gives the reason. Mend it, then clear the run |
| New model settings | Clear a run of `clicksift_warehouse`: it finds every stale day |
"""

from airflow.sdk import DAG

from pipeline.orchestration.hand_over import HandOver
from pipeline.orchestration.runs import dag_id_of
from pipeline.orchestration.wiring import build, stage_dag

dag: DAG
with stage_dag("model", __doc__) as dag:
    _, trained = build("model")
    trained >> HandOver(task_id="hand_over", trigger_dag_id=dag_id_of("report"))
