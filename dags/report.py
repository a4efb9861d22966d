"""Writes the day's report, the index of reports and the catalogue.

`clicksift_model` starts one run a day here, named by the day. Backfill `clicksift_warehouse`,
and leave this DAG unpaused.

| You see, or want | Do this |
|---|---|
| The report | The **Report** tab of the run, or **Reports** in the menu |
| A task is *up for reschedule* | Nothing: it waits for the models of earlier days |
| A report file was deleted | Clear the day's run |
"""

from airflow.sdk import DAG

from pipeline.orchestration.wiring import build, stage_dag

dag: DAG
with stage_dag("report", __doc__) as dag:
    build("report")
