"""The reports inside Airflow's UI: a tab on each run, and the index in the menu."""

from typing import Any, ClassVar

from airflow.plugins_manager import AirflowPlugin

from pipeline.orchestration.notes import keep_users_words
from pipeline.orchestration.runs import PREFIX, STAGES, dag_id_of
from pipeline.orchestration.sqlite_locks import lock_before_savepoints

# The plugin is the only code of ours that the API server loads.
lock_before_savepoints()
keep_users_words()


async def reports_app(scope: Any, receive: Any, send: Any) -> None:
    """Every Airflow process loads plugins, and only the API server should import the web app."""
    from pipeline.orchestration.report_pages import app

    await app(scope, receive, send)


class ReportsPlugin(AirflowPlugin):
    name = "clicksift"
    fastapi_apps: ClassVar[list[Any]] = [  # type: ignore[misc]
        {"app": reports_app, "name": "Clicksift reports", "url_prefix": f"/{PREFIX}"}
    ]
    external_views: ClassVar[list[Any]] = [  # type: ignore[misc]
        {
            "name": "Report",
            "href": f"{PREFIX}/runs/{{DAG_ID}}/{{RUN_ID}}",
            "destination": "dag_run",
            "url_route": "report",
            "applies_to": {"dag.dag_id": [dag_id_of(stage) for stage in STAGES]},
        },
        {
            "name": "Reports",
            "href": f"{PREFIX}/reports/index.html",
            "destination": "nav",
            "url_route": "reports",
            "nav_top_level": True,
        },
    ]
