"""Starting a day's run of the next DAG."""

from datetime import date, datetime, time
from typing import Any

from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import Context
from airflow.sdk.exceptions import AirflowSkipException

from pipeline.orchestration.context import current_work
from pipeline.orchestration.runs import Run


class HandOver(TriggerDagRunOperator):
    """Starts the run, or clears it if it has ended. `trigger_run_id` is the day."""

    def __init__(self, **arguments: Any) -> None:
        # A durable trigger that is cleared turns green without starting anything.
        arguments.update(reset_dag_run=True, durable=False)
        super().__init__(**arguments)

    def execute(self, context: Context) -> None:
        from pipeline.orchestration.claims import claim_name

        with current_work() as work:
            run = Run(self.trigger_dag_id, self.trigger_run_id or str(work.day))
            work.claims.release(claim_name(run))
            if work.runs.is_live(run):
                raise AirflowSkipException(f"{run.dag_id} is already at work on {run.run_id}.")
            day = date.fromisoformat(run.run_id)
            self.trigger_run_id, self.conf = run.run_id, {"day": run.run_id}
            self.logical_date = datetime.combine(day, time(), work.project.settings.zone)
        super().execute(context)
