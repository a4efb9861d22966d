"""The services of docker-compose.yml as processes on loopback.

Commands, settings and health checks are read from that file. Only host names, ports and paths
are replaced, and PostgreSQL's image is stood in for by initdb.
"""

import base64
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pipeline.orchestration.client import Client
from pipeline.orchestration.services import LOOPBACK, Services, free_port

ROOT = Path(__file__).parents[2]
TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clicksift/tools/bin"
POSTGRES = sorted(Path("/usr/lib/postgresql").glob("*/bin"))[-1:]
PATH = os.pathsep.join(
    map(str, [Path(sys.executable).parent, *POSTGRES, TOOLS, *os.get_exec_path()])
)
SECRETS = (
    "CLICKSIFT_KEY",
    "STORE_SECRET",
    "API_SECRET",
    "JWT_SECRET",
    "SCORING_TOKEN",
    "REDIS_PASSWORD",
    "POSTGRES_PASSWORD",
    "ADMIN_PASSWORD",
)
STARTUP_SECONDS = 300


def new_variables(project):
    return {name: secrets.token_hex(32) for name in SECRETS} | {
        "FERNET_KEY": base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),
        "CLICKSIFT_PROJECT": str(project),
    }


def compose_config(variables):
    command = ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    environment = {"PATH": PATH} | variables
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def unused_ports():
    """Below the range that the system hands to clients, which could take one before its server."""
    for port in secrets.SystemRandom().sample(range(10_000, 32_000), 1000):
        try:
            yield free_port(port)
        except OSError:
            continue


class Stack:
    def __init__(self, folder, services, cleanup, variables):
        self.folder, self.services, self._cleanup = folder, services, cleanup
        self.variables = variables
        result = compose_config(variables)
        assert result.returncode == 0, result.stderr
        self.described = json.loads(result.stdout)["services"]
        self._unused = unused_ports()
        self.ports = {port: next(self._unused) for port in ("5432", "6379", "8080", "8333")}
        self.client = Client(f"http://{LOOPBACK}:{self.ports['8080']}", variables["ADMIN_PASSWORD"])
        self.overrides = {}
        for name in ("data", "airflow"):
            (folder / name).mkdir()

    def environment(self, service, name="host"):
        given = self.described[service].get("environment", {})
        return (
            {"PATH": PATH, "HOME": str(self.folder), "AWS_EC2_METADATA_DISABLED": "true"}
            | {key: self._native(value, name) for key, value in given.items()}
            | self.overrides
        )

    def store_access(self):
        return {k: v for k, v in self.environment("worker").items() if k.startswith("AWS_")}

    def start(self, service, *more, name=None):
        name, described = name or service, self.described[service]
        words = [*(described["entrypoint"] or ()), *described["command"]]
        command = [self._native(word, name) for word in words]
        self.services.start(name, [*command, *more], self.environment(service, name))

    def is_healthy(self, service, host="host"):
        kind, *words = self.described[service]["healthcheck"]["test"]
        command = [self._native(word, host) for word in words]
        command = ["sh", "-c", *command] if kind == "CMD-SHELL" else command
        result = subprocess.run(command, env=self.environment(service), capture_output=True)
        return result.returncode == 0

    def wait_until_healthy(self, *services):
        for service in services:
            self.services.wait_for(lambda s=service: self.is_healthy(s), STARTUP_SECONDS)

    def start_store(self):
        # Inside a container these can keep their usual numbers and places.
        ports = ["master.port", "volume.port", "filer.port"]
        ports += [f"{port}.grpc" for port in (*ports, "s3.port")]
        sockets = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.start(
            "store",
            *(f"-{port}={next(self._unused)}" for port in ports),
            *(f"-{part}.localSocket={sockets / part}" for part in ("filer", "s3")),
            "-volume.preStopSeconds=0",
            "-volume.minFreeSpace=100MiB",
            "-volume.max=30",
        )

    def start_postgres(self):
        given = self.described["postgres"]["environment"]
        home = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
        (home / "password").write_text(given["POSTGRES_PASSWORD"])
        unprivileged = []
        if os.geteuid() == 0:
            shutil.chown(home, "nobody")
            shutil.chown(home / "password", "nobody")
            unprivileged = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        script = """
            cd "$1"
            initdb -D data -U "$2" --pwfile password -A scram-sha-256 -E UTF8 --no-sync
            echo "create database $2" | postgres --single -D data postgres
            exec postgres -D data -h 127.0.0.1 -p "$3" -k "" -F
        """
        arguments = [str(home), given["POSTGRES_USER"], str(self.ports["5432"])]
        command = [*unprivileged, "sh", "-ec", script, "postgres", *arguments]
        self.services.start("postgres", command, {"PATH": PATH})

    def start_worker(self, name):
        """Containers differ in their host names and their files; these processes must be told."""
        pid_file = self.folder / f"{name}.pid"
        pid_file.unlink(missing_ok=True)
        self.start("worker", "--celery-hostname", f"celery@{name}", "--pid", pid_file, name=name)

    def start_airflow(self, workers):
        self.start_postgres()
        self.start("redis")
        self.start_store()
        self.wait_until_healthy("postgres", "redis", "store")
        self.start("prepare")
        self.services.finish("prepare")
        for service in ("api-server", "scheduler", "dag-processor"):
            self.start(service)
        for name in workers:
            self.start_worker(name)
        self.wait_until_healthy("api-server")
        assert self.client.log_in()
        self.services.wait_for(self.client.has_dags, STARTUP_SECONDS)

    def _native(self, text, name):
        places = {
            "/project": self.variables["CLICKSIFT_PROJECT"],
            "/var/cache/clicksift": self.folder / f"cache-{name}",
            "/opt/airflow": self.folder / "airflow",
            "/opt/clicksift": ROOT,
            "/data": self.folder / "data",
            "0.0.0.0": LOOPBACK,
            "$$(hostname)": name,
            "$$": "$",
        }
        hosts = r"\b(?:store|redis|postgres|api-server)(?=:\d)"
        ports = rf"\b(?:{'|'.join(self.ports)})\b"
        pattern = "|".join([*map(re.escape, places), hosts, ports])
        return re.sub(pattern, lambda m: str((places | self.ports).get(m[0], LOOPBACK)), text)


@contextmanager
def native_stack(folder, project, **variables):
    with ExitStack() as cleanup, Services(folder / "logs") as services:
        try:
            yield Stack(folder, services, cleanup, new_variables(project) | variables)
        finally:
            services.stop(*services.processes, grace=1)
