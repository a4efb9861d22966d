"""`clicksift airflow` as a user runs it: the real scheduler, on SQLite. The tests go in order."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
from datetime import date
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest

from pipeline.orchestration.client import Client
from pipeline.simulation import simulate_logs
from pipeline.steps.registry import plan
from tests.orchestration.driving import WAREHOUSE, log_of, wait_until
from tests.orchestration.tables import assert_same_tables
from tests.safety.contents import files_holding
from tests.safety.faults import attempt
from tests.support import Site, hit

# The clocks go forward on 8 March, and the logs' UTC days straddle the project's.
ZONE = 'timezone = "America/New_York"'
SETTINGS = """{zone}
shards = {shards}
[goals.cart]
reach = "/cart"
[airflow]
retry_seconds = 2
[[airflow.notifiers]]
use = "tests.orchestration.notifier.FileNotifier"
path = "{folder}/alerts.txt"
text = "{{{{ ti.task_id }}}}: {{{{ exception }}}}"
"""


def configure(site, shards):
    site.configure(SETTINGS.format(zone=ZONE, shards=shards, folder=site.folder))


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("airflow"))
    reference = Site(tmp_path_factory.mktemp("reference"))
    reference.configure(f'{ZONE}\n[goals.cart]\nreach = "/cart"')
    configure(site, shards=2)
    command = [Path(sys.executable).with_name("clicksift"), "airflow", "--port", "0"]
    environment = os.environ | {
        "PATH": os.defpath,
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{site.folder}/another-airflow.db",
    }
    with subprocess.Popen(
        command, cwd=site.folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            url = process.stdout.readline().removeprefix("Airflow is at ").strip()
            password_file = site.folder / ".clicksift/airflow/password.json"
            client = Client(url, json.loads(password_file.read_text())["admin"])
            assert client.log_in()
            yield SimpleNamespace(site=site, reference=reference, process=process, client=client)
        finally:
            process.terminate()


def assert_same_as_the_command(airflow):
    shutil.copytree(airflow.site.logs, airflow.reference.logs, dirs_exist_ok=True)
    airflow.reference.call("run")
    assert_same_tables(airflow.site, airflow.reference)


def backfill_runs(client):
    runs = [run for run in client.runs() if run["run_type"] == "backfill"]
    return {run["logical_date"][:10]: run for run in runs}


def test_it_listens_on_loopback_alone_and_keeps_its_secrets(airflow):
    family = psutil.Process(airflow.process.pid).children(recursive=True)
    listeners = [link for link in psutil.net_connections() if link.status == psutil.CONN_LISTEN]
    ours = [link for link in listeners if link.pid in {member.pid for member in family}]
    assert {link.laddr.ip for link in ours} == {"127.0.0.1"}
    home = airflow.site.folder / ".clicksift/airflow"
    assert stat.S_IMODE((home / "password.json").stat().st_mode) == 0o600
    assert not (airflow.site.folder / "another-airflow.db").exists()
    assert "already running" in airflow.site.call("airflow", status=2).stderr


def test_the_scheduled_run_tells_the_notifier_of_a_source_without_logs(airflow):
    [run] = wait_until(lambda: airflow.client.runs(state=["success", "failed"]))
    assert (run["run_type"], run["state"]) == ("scheduled", "failed")
    alerts = airflow.site.folder / "alerts.txt"
    wait_until(alerts.exists)
    assert "check_day: " in alerts.read_text()
    assert "logs/*" in alerts.read_text()


def test_a_backfill_backwards_and_in_parallel_equals_the_command(airflow):
    simulate_logs(airflow.site.logs, date(2026, 3, 8), days=2, sessions_per_day=300)
    airflow.client.backfill("2026-03-06T00:00-05:00", "2026-03-09T23:59-04:00", backwards=True)
    wait_until(airflow.client.is_idle)
    assert_same_as_the_command(airflow)

    runs = backfill_runs(airflow.client)
    assert {day: run["state"] for day, run in runs.items()} == {
        f"2026-03-0{day}": "success" for day in (6, 7, 8, 9)
    }
    assert runs["2026-03-06"]["note"] == "Clicksift: 2026-03-06 is missing: no logs."
    shards = airflow.client.task_instances(task_id="shard_landings", state="success")
    assert sorted(task["rendered_map_index"] for task in shards) == [
        f"2026-03-0{day} shard {shard} of 2" for day in (7, 8, 9) for shard in (1, 2)
    ]
    trained = airflow.client.task_instances(task_id="train_models", state="success")
    assert sorted(task["rendered_map_index"] for task in trained) == ["cart", "click"]


def test_clearing_a_day_after_a_late_file_equals_the_command(airflow):
    configure(airflow.site, shards=1)
    before = airflow.site.value("select count(*) from sessions")
    late = [hit("15:00:00", day="2026-03-08"), hit("15:01:00", "/news", day="2026-03-08")]
    airflow.site.write("late.log", *late)
    run_id = backfill_runs(airflow.client)["2026-03-08"]["dag_run_id"]
    airflow.client.call("POST", f"dags/{WAREHOUSE}/dagRuns/{run_id}/clear", {"dry_run": False})
    wait_until(airflow.client.is_idle)
    assert airflow.site.value("select count(*) from sessions") == before + 1
    assert_same_as_the_command(airflow)


def test_a_report_is_served_after_login_only(airflow):
    run_id = backfill_runs(airflow.client)["2026-03-09"]["dag_run_id"]
    tab = f"/clicksift/runs/{WAREHOUSE}/{run_id}"
    page = airflow.client.http.get(tab, follow_redirects=True)
    assert page.content == (airflow.site.folder / "reports/2026-03-09.html").read_bytes()
    assert page.headers["content-security-policy"].startswith("default-src 'none'")
    for path in (tab, "/clicksift/reports/2026-03-09.html", "/clicksift/reports/index.html"):
        signed_out = httpx.get(airflow.client.url + path, trust_env=False, follow_redirects=True)
        assert (signed_out.url.path, signed_out.url.params["next"]) == ("/auth/login", path)
    for name in ("2026-03-06.html", "clicksift.key", "..%2Fclicksift.toml"):
        assert airflow.client.http.get(f"/clicksift/reports/{name}").status_code == 404


def settled_run(client, run_id):
    wait_until(client.is_idle)
    return client.call("GET", f"dags/{WAREHOUSE}/dagRuns/{run_id}")


def clear_failed(client, run_id):
    body = {"dry_run": False, "only_failed": True}
    client.call("POST", f"dags/{WAREHOUSE}/dagRuns/{run_id}/clear", body)
    return settled_run(client, run_id)


def test_a_task_that_fails_a_check_is_red_until_it_is_mended(airflow):
    client, site = airflow.client, airflow.site
    site.write("later.log", hit("15:00:00", day="2026-03-20"))
    site.call("ingest")
    [part] = plan(site.project).stored_files("requests", date(2026, 3, 20))
    whole, reason = part.read_bytes(), f"2026-03-20: {part} is missing or damaged"
    part.write_bytes(b"damaged")
    run_id = client.trigger(date(2026, 3, 20))
    run = settled_run(client, run_id)
    failed = client.task_instances(WAREHOUSE, run_id, state="failed")
    tries = {task["task_id"]: task["try_number"] for task in failed}
    assert (run["state"], tries) == ("failed", {"build_traffic": 1, "check_day": 1})
    assert run["note"].startswith(f"Clicksift: {reason}")
    assert reason in "\n".join(log_of(client, failed[0]))
    assert not client.call("GET", "assets/events", source_run_id=run_id)["asset_events"]
    wait_until(lambda: reason in (site.folder / "alerts.txt").read_text())
    page = client.http.get(f"/clicksift/runs/{WAREHOUSE}/{run_id}", follow_redirects=True)
    assert "2026-03-20 failed" in page.text and reason in page.text

    part.write_bytes(whole)
    assert clear_failed(client, run_id)["state"] == "success"
    assert_same_as_the_command(airflow)


def test_a_refused_log_or_wrong_settings_keep_a_run_red_and_a_mend_is_enough(airflow):
    client, site = airflow.client, airflow.site
    site.write("garbage.log", "no request\n" * 20)
    run_id = client.trigger(date(2026, 3, 20))
    assert "garbage.log" in settled_run(client, run_id)["note"]
    client.call("PATCH", f"dags/{WAREHOUSE}/dagRuns/{run_id}", {"note": "Looking into it."})
    run = clear_failed(client, run_id)
    assert run["state"] == "failed"
    assert run["note"].startswith("Looking into it.\n\nClicksift: ")
    assert "garbage.log" in run["note"]

    site.write("garbage.log", hit("16:00:00", "/mended", day="2026-03-20"))
    site.configure("shrads = 2")
    assert "unknown key 'shrads'" in clear_failed(client, run_id)["note"]
    configure(site, shards=1)
    assert clear_failed(client, run_id)["state"] == "success"
    assert_same_as_the_command(airflow)


def test_the_dags_expire_old_days_and_finish_an_erasure(airflow):
    site, client = airflow.site, airflow.client
    site.write("theirs.log", hit("17:00:00", "/qz-theirs", "192.0.2.77", day="2026-03-20"))
    site.build_warehouse()
    attempt(site, ["erase", "--ip", "192.0.2.77", "--yes"], kill_after_the_first_write())
    assert files_holding(site, "qz-theirs")
    age = (date.today() - date(2026, 3, 15)).days
    with (site.folder / "clicksift.toml").open("a") as settings:
        settings.write(f"[privacy]\nretention_days = {age}\n")
    assert settled_run(client, client.trigger(date(2026, 3, 20)))["state"] == "success"
    assert files_holding(site, "qz-theirs", "192.0.2.77") == []
    assert [row["state"] for row in site.json("status")][:3] == ["expired"] * 3
    assert site.column("select distinct day from sessions") == [date(2026, 3, 20)]


def kill_after_the_first_write():
    points = count()
    return lambda _: "kill" if next(points) else None


def test_ctrl_c_stops_every_process(airflow):
    family = psutil.Process(airflow.process.pid).children(recursive=True)
    assert len(family) > 3
    airflow.process.send_signal(signal.SIGINT)
    assert airflow.process.wait() == 0
    _, alive = psutil.wait_procs(family, timeout=5)
    assert [member for member in alive if member.status() != psutil.STATUS_ZOMBIE] == []


def test_a_port_in_use_and_a_project_without_logs_are_explained(site):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        assert f"Cannot use port {port}" in site.call("airflow", "--port", port, status=2).stderr
    (site.folder / "clicksift.toml").unlink()
    assert "name no logs" in site.call("airflow", status=2).stderr
