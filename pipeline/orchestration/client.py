"""The few calls to Airflow's REST API that the launcher, the demo and the benchmarks need."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import httpx

from pipeline.orchestration.runs import STAGES, dag_id_of

USER = "admin"


class Client:
    def __init__(self, url: str, password: str) -> None:
        self.url, self.password = url, password
        self.http = httpx.Client(base_url=url, timeout=60, trust_env=False)

    def log_in(self) -> bool:
        """False while the server is not up."""
        try:
            answer = self.http.post(
                "/auth/token", json={"username": USER, "password": self.password}
            )
        except httpx.TransportError:
            return False
        token = answer.raise_for_status().json()["access_token"]
        self.http.headers["Authorization"] = f"Bearer {token}"
        return True

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        answer = self.http.request(method, f"/api/v2/{path}", json=body, params=query)
        return answer.raise_for_status().json()

    def listing(self, path: str, field: str, **query: Any) -> Iterator[dict[str, Any]]:
        offset = 0
        while page := self.call("GET", path, limit=100, offset=offset, **query)[field]:
            yield from page
            if len(page) < 100:
                return
            offset += len(page)

    def runs(self, **query: Any) -> list[dict[str, Any]]:
        return list(self.listing("dags/~/dagRuns", "dag_runs", order_by="id", **query))

    def task_instances(
        self, dag_id: str = "~", run_id: str = "~", **query: Any
    ) -> list[dict[str, Any]]:
        path = f"dags/{dag_id}/dagRuns/{run_id}/taskInstances"
        return list(self.listing(path, "task_instances", order_by="id", **query))

    def has_dags(self) -> bool:
        return {dag["dag_id"] for dag in self.listing("dags", "dags")} >= {*map(dag_id_of, STAGES)}

    def is_scheduling(self) -> bool:
        return self.call("GET", "monitor/health")["scheduler"]["status"] == "healthy"

    def is_idle(self) -> bool:
        return not self.runs(state=["queued", "running"])

    def backfill(self, first: str, last: str, at_once: int = 8, backwards: bool = False) -> None:
        body = {
            "dag_id": dag_id_of("warehouse"),
            "from_date": first,
            "to_date": last,
            "run_backwards": backwards,
            "max_active_runs": at_once,
        }
        self.call("POST", "backfills", body)

    def trigger(self, day: date) -> str:
        body = {"logical_date": None, "conf": {"day": str(day)}}
        return self.call("POST", f"dags/{dag_id_of('warehouse')}/dagRuns", body)["dag_run_id"]
