"""An Airflow for one project on one machine: SQLite, the local executor, and loopback only."""

import json
import os
import secrets
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from pipeline.errors import UsageError
from pipeline.orchestration.client import USER, Client
from pipeline.orchestration.services import LOOPBACK, Services, free_port
from pipeline.resources import DAGS
from pipeline.warehouse.project import Project

HOME = ".clicksift/airflow"
PASSWORD_FILE = "password.json"
STARTUP_SECONDS = 300
AIRFLOW = (sys.executable, "-m", "airflow")
PRELOADED_AIRFLOW = (sys.executable, "-m", "pipeline.orchestration.preloaded")
TUNING = {
    "CORE__LOAD_EXAMPLES": "False",
    "CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
    "DAG_PROCESSOR__PARSING_PROCESSES": "1",
    "DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "60",
    "LOGGING__COLORED_CONSOLE_LOG": "False",
    "LOGGING__UVICORN_LOGGING_LEVEL": "WARNING",
    "SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.5",
    # Tasks that were running when Airflow was stopped are taken up again after this long.
    "SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "90",
    "SCHEDULER__ORPHANED_TASKS_CHECK_INTERVAL": "30",
    # A task's end is noticed at its next heartbeat.
    "WORKERS__MIN_HEARTBEAT_INTERVAL": "1",
    "WORKERS__EXECUTION_API_TIMEOUT": "60",
}
# They may belong to another Airflow of the user's, which this one must never touch.
NOT_INHERITED = (
    "AIRFLOW__API",
    "AIRFLOW__CORE__AUTH_MANAGER",
    "AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE",
    "AIRFLOW__DATABASE__",
    "AIRFLOW__LOGGING__BASE_LOG_FOLDER",
    "AIRFLOW__LOGGING__REMOTE",
    "AIRFLOW__SCHEDULER__ENABLE_HEALTH_CHECK",
)


@dataclass(frozen=True)
class LocalAirflow:
    client: Client
    services: Services
    password_file: Path


@contextmanager
def local_airflow(
    project: Project, port: int = 0, options: Mapping[str, str] | None = None
) -> Iterator[LocalAirflow]:
    """Up, with the DAGs parsed. `options` are Airflow's, like SECTION__KEY."""
    home = project.folder / HOME
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _only_one(home), Services(home / "logs" / "services") as services:
        try:
            port = free_port(port)
        except OSError as error:
            raise UsageError(f"Cannot use port {port}: {error.strerror}. Pass --port.") from None
        password = _secrets(home / PASSWORD_FILE, USER)[USER]
        environment = _environment(project, home, port, options or {})
        started = datetime.now(UTC)
        _migrate(services, home, environment)
        services.start("api-server", [*AIRFLOW, "api-server"], environment)
        services.start("dag-processor", [*AIRFLOW, "dag-processor"], environment)
        client = Client(f"http://{LOOPBACK}:{port}", password)
        services.start(
            "scheduler", [*PRELOADED_AIRFLOW, "scheduler", "--skip-serve-logs"], environment
        )
        services.wait_for(client.log_in, STARTUP_SECONDS)
        services.wait_for(lambda: _is_ready(client, started), STARTUP_SECONDS)
        yield LocalAirflow(client, services, home / PASSWORD_FILE)


@contextmanager
def _only_one(home: Path) -> Iterator[None]:
    try:
        lock = FileLock(home / "running.lock").acquire(blocking=False)
    except Timeout:
        raise UsageError("Airflow is already running for this project.") from None
    with lock:
        yield


def _is_ready(client: Client, started: datetime) -> bool:
    for error in client.listing("importErrors", "import_errors"):
        if datetime.fromisoformat(error["timestamp"]) < started:
            return False  # From an earlier start: the file has yet to be parsed again.
        reason = error["stack_trace"].strip().splitlines()[-1]
        raise UsageError(f"Airflow cannot load {error['filename']}: {reason}")
    return client.has_dags() and client.is_scheduling()


def _migrate(services: Services, home: Path, environment: Mapping[str, str]) -> None:
    release = version("apache-airflow-core")
    marker = home / f"migrated-to-{release}"
    if not (marker.exists() and (home / "airflow.db").exists()):
        services.start("migration", [*AIRFLOW, "db", "migrate"], environment)
        services.finish("migration")
        marker.touch()


def _secrets(path: Path, *names: str) -> dict[str, str]:
    """Made on first use, and readable by the owner alone."""
    path.touch(mode=0o600)
    if not path.stat().st_size:
        path.write_text(json.dumps({name: secrets.token_urlsafe(48) for name in names}) + "\n")
    try:
        stored = json.loads(path.read_text())
        return {name: stored[name] for name in names}
    except (ValueError, LookupError, TypeError):
        raise UsageError(f"{path} is damaged. Delete it, and a new one is made.") from None


def _environment(
    project: Project, home: Path, port: int, options: Mapping[str, str]
) -> dict[str, str]:
    """The user's AIRFLOW__ variables override the tuning, but not where things are."""
    url = f"http://{LOOPBACK}:{port}"
    fit_in_memory = psutil.virtual_memory().total // project.settings.memory - 1
    defaults = TUNING | {
        "CORE__PARALLELISM": str(max(1, min((os.cpu_count() or 1) + 1, fit_in_memory))),
        "CORE__DEFAULT_TIMEZONE": project.settings.timezone,
    }
    fixed = {
        "API__INSTANCE_NAME": f"Clicksift: {project.folder.name}",
        # The scheduler writes in long transactions, and SQLite's default patience is 5 s.
        "DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{home}/airflow.db?timeout=60",
        "API__HOST": LOOPBACK,
        "API__PORT": str(port),
        "API__BASE_URL": url,
        "CORE__DAGS_FOLDER": str(DAGS),
        "CORE__EXECUTOR": "LocalExecutor",
        "CORE__EXECUTION_API_SERVER_URL": f"{url}/execution/",
        "CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "False",
        "CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin",
        "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(home / PASSWORD_FILE),
        **_secrets(home / "secrets.json", "API_AUTH__JWT_SECRET", "API__SECRET_KEY"),
        **options,
    }
    return {
        **{f"AIRFLOW__{name}": value for name, value in defaults.items()},
        **{name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)},
        **{f"AIRFLOW__{name}": value for name, value in fixed.items()},
        "AIRFLOW_HOME": str(home),
        "AIRFLOW_CONFIG": str(home / "airflow.cfg"),
        "CLICKSIFT_PROJECT": str(project.folder),
        "GX_ANALYTICS_ENABLED": "false",
        "no_proxy": ",".join(filter(None, [LOOPBACK, os.environ.get("no_proxy")])),
    }
