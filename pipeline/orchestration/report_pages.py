"""Serving the reports to those who are logged in and may read the report DAG."""

import re
from html import escape

from airflow.api_fastapi.core_api.security import requires_access_dag
from airflow.models import DagRun
from fastapi import Depends, FastAPI, HTTPException, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from pipeline.errors import ClicksiftError
from pipeline.orchestration.context import folder, settings
from pipeline.orchestration.runs import STAGES, dag_id_of, day_of
from pipeline.warehouse.project import Project

REPORT_NAME = re.compile(r"(index|\d{4}-\d\d-\d\d)\.(html|json)")
MEDIA_TYPES = {"html": "text/html", "json": "application/json"}
# Reports quote logs, and are served from Airflow's origin: nothing in them may run or load.
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-store",
}

app = FastAPI(
    openapi_url=None,
    dependencies=[Depends(requires_access_dag("GET", param_dag_id=dag_id_of("report")))],
)


@app.get("/runs/{dag_id}/{run_id}")
def report_of_run(dag_id: str, run_id: str) -> Response:
    ours = dag_id in map(dag_id_of, STAGES)
    if not (ours and (found := DagRun.find(dag_id=dag_id, run_id=run_id))):
        raise HTTPException(404, "No such run of a Clicksift DAG.")
    return RedirectResponse(f"../../reports/{day_of(found[0], settings().zone)}.html")


@app.get("/reports/{name}")
def report(name: str) -> Response:
    if not (match := REPORT_NAME.fullmatch(name)):
        raise HTTPException(404, "No such report.")
    content = Project(folder()).reports.read(name)
    if content is not None:
        return Response(content, media_type=MEDIA_TYPES[match[2]], headers=HEADERS)
    if match[1] == "index":
        return _notice("There are no reports yet.", 404)
    return _notice(f"There is no report for {match[1]}: it has no logs, or is not built yet.", 404)


@app.exception_handler(ClicksiftError)
def explain(_: object, error: ClicksiftError) -> Response:
    return _notice(str(error), 500)


def _notice(text: str, status: int) -> Response:
    return HTMLResponse(
        '<!doctype html><html lang="en"><meta name="color-scheme" content="light dark">'
        '<title>Clicksift</title><body style="font: 1rem system-ui; margin: 2rem">'
        f'<p>{escape(text)}</p><p><a href="../reports/index.html">All reports</a></p>',
        status,
        HEADERS,
    )
