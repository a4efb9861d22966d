"""Writes the reports of days, weeks and months, their index and the catalogue.

`clicksift_model` starts a run here, which writes every stale report up to its day. Backfill
`clicksift_warehouse`, and leave this DAG unpaused.

| You see, or want | Do this |
|---|---|
| The report | The **Report** tab of the run, or **Reports** in the menu |
| The task is *up for reschedule* | Nothing: it waits for another run |
| A report file was deleted | Clear any run |
"""

from airflow.sdk import DAG

from pipeline.orchestration.wiring import build_report, stage_dag

dag: DAG
with stage_dag("report", __doc__) as dag:
    build_report()
