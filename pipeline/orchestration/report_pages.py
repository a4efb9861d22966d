"""Serving the reports to those who are logged in and may read the report DAG."""

import re
from datetime import datetime
from html import escape
from urllib.parse import urlencode

from airflow.api_fastapi.core_api.security import requires_access_dag
from airflow.models import DagRun
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from pipeline.errors import ClicksiftError
from pipeline.orchestration.context import folder, settings
from pipeline.orchestration.runs import PREFIX, STAGES, dag_id_of, day_of
from pipeline.runs.opening import open_project
from pipeline.steps.registry import plan
from pipeline.warehouse.project import Project

REPORT_NAME = re.compile(r"([\w.-]+)\.(html|json)")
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


@app.exception_handler(401)
def lead_to_login(request: Request, _: Exception) -> Response:
    here = request.url.path
    base = here[: here.rindex(f"/{PREFIX}/")]
    return RedirectResponse(f"{base}/api/v2/auth/login?{urlencode({'next': here})}")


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
    project = open_project(folder())
    if match[2] == "html" and (reason := _failure(project, match[1])):
        return _notice(f"{match[1]} failed, so it has no current report. {reason}", 200)
    if name in project.reports.names() and (content := project.reports.read(name)):
        return Response(content, media_type=MEDIA_TYPES[match[2]], headers=HEADERS)
    if match[1] == "index":
        return _notice("There are no reports yet.", 404)
    return _notice(f"There is no report for {match[1]}: it has no logs, or is not built yet.", 404)


def _failure(project: Project, name: str) -> str | None:
    try:
        day = datetime.strptime(name, "%Y-%m-%d").date()
    except ValueError:
        return None
    planner = plan(project)
    status = planner.status(day) if planner.receipt(day).failures else None
    return status.reason if status and status.state == "failed" else None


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
