"""For each goal: draws and selects patterns, retrains the models, and judges yesterday's.

`clicksift_warehouse` starts a run here, named by the last day that needs one, and clears it again
when that day's inputs change. A run builds every stale day up to its own. Backfill that DAG, and
leave this one unpaused.

| You see, or want | Do this |
|---|---|
| `list_goals` is *up for reschedule* | Nothing: it waits for another run |
| A task failed | The run's note gives the reason. Mend it, and clear the run or its failed tasks |
| New model settings | Clear a run of `clicksift_warehouse`: it finds every stale day |
"""

from airflow.sdk import DAG

from pipeline.orchestration.tasks import hand_over
from pipeline.orchestration.wiring import build_step_by_step, last_task, stage_dag

dag: DAG
with stage_dag("model", __doc__) as dag:
    build_step_by_step("model") >> last_task(hand_over)
