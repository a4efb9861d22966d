"""`python -m pipeline.orchestration.preloaded scheduler`: the `airflow` command, warmed up.

The scheduler and Celery's workers fork a process for each task. With the slow imports done
once beforehand, each task that checks a table or trains a model starts seconds sooner.
"""

import gc
from importlib import import_module

# Not Polars or DuckDB: they import quickly, and own threads that a fork would lose.
PRELOADED = (
    "airflow.dag_processing.dagbag",
    "airflow.providers.standard.decorators.python",
    "airflow.providers.standard.decorators.sensor",
    "airflow.sdk.execution_time.supervisor",
    "airflow.sdk.execution_time.task_runner",
    "great_expectations.expectations",
    "pipeline.orchestration.wiring",
    "pipeline.engine.planner",
    "sklearn.naive_bayes",
)

if __name__ == "__main__":
    from airflow.__main__ import main

    from pipeline.quality.expectations import load_great_expectations

    for module in PRELOADED:
        import_module(module)
    load_great_expectations()
    gc.freeze()
    main()
