"""Two Celery workers, with logs and warehouse on an S3 store. The tests go in order."""

import shutil
import time
from contextlib import suppress
from datetime import date
from types import SimpleNamespace

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from pipeline.simulation import simulate_logs
from tests.cluster.stack import PATH, native_stack
from tests.orchestration.driving import WAREHOUSE, wait_until
from tests.orchestration.tables import assert_same_tables
from tests.support import KEY, Site

pytestmark = pytest.mark.cluster

WORKERS = ("worker-1", "worker-2")
SETTINGS = """
shards = 2
warehouse = "s3://clicksift/warehouse"
reports = "s3://clicksift/reports"

[[sources]]
paths = ["s3://clicksift/logs/*"]

[airflow]
retries = 4
retry_seconds = 1
"""
# So that the loss of a worker is noticed in seconds, and only the backfills start runs.
IMPATIENCE = {
    "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "20",
    "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT_DETECTION_INTERVAL": "2",
    "AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE": "False",
}
QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from s3fs import S3FileSystem

    folder = tmp_path_factory.mktemp("cluster")
    site, reference = Site(folder / "site"), Site(folder / "reference")
    (site.folder / "clicksift.toml").write_text(SETTINGS)
    unsent = simulate_logs(folder / "unsent", date(2026, 3, 10), days=3, sessions_per_day=400)

    def send_next_log():
        log = unsent.pop(0)
        shutil.copy(log, reference.logs)
        S3FileSystem().put_file(str(log), f"clicksift/logs/{log.name}")

    with (
        native_stack(folder, site.folder, CLICKSIFT_KEY=KEY, TASKS_PER_WORKER="1") as stack,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name, value in stack.store_access().items():
            patch.setenv(name, value)
        S3FileSystem.clear_instance_cache()
        stack.overrides |= IMPATIENCE
        stack.start_airflow(WORKERS)
        yield SimpleNamespace(
            stack=stack, client=stack.client, site=site, reference=reference, send=send_next_log
        )
        S3FileSystem.clear_instance_cache()


def family_of(stack, name):
    leader = psutil.Process(stack.services.processes[name].pid)
    return [leader, *leader.children(recursive=True)]


def signal_all(family, method):
    for member in family:
        with suppress(psutil.NoSuchProcess):
            method(member)


def kill_a_worker_in_mid_task(cluster):
    """It is frozen first, to be sure that the task has not ended. Gives the task, or None."""

    def running():
        tasks = cluster.client.task_instances(state="running")
        return [task for task in tasks if task["task_id"].startswith(("shard_", "merge_"))]

    assert not cluster.client.is_idle(), "the backfill ended before a worker could be killed"
    for task in running():
        for name in WORKERS:
            family = family_of(cluster.stack, name)
            if task["pid"] not in {member.pid for member in family}:
                continue
            signal_all(family, psutil.Process.suspend)
            time.sleep(1)
            if task["id"] in {other["id"] for other in running()}:
                cluster.stack.services.stop(name, grace=0)
                cluster.stack.start_worker(name)
                return task
            signal_all(family, psutil.Process.resume)
    return None


def assert_settles_like_the_command(cluster):
    wait_until(cluster.client.is_idle)
    assert {run["state"] for run in cluster.client.runs()} == {"success"}
    cluster.reference.call("run")
    assert_same_tables(cluster.site, cluster.reference)


def backfills_are_closed(client):
    """Airflow refuses a second backfill until it closes the first, up to 30 s after its runs."""
    backfills = client.listing("backfills", "backfills", dag_id=WAREHOUSE)
    return all(backfill["completed_at"] for backfill in backfills)


def test_a_backfill_survives_a_killed_worker(cluster):
    cluster.send()
    cluster.send()
    cluster.client.backfill("2026-03-10T00:00Z", "2026-03-11T23:59Z", backwards=True)
    killed = wait_until(lambda: kill_a_worker_in_mid_task(cluster), pause=0.2)
    assert_settles_like_the_command(cluster)

    same = ("dag_id", "dag_run_id", "task_id", "map_index")
    [again] = [t for t in cluster.client.task_instances() if all(t[k] == killed[k] for k in same)]
    assert again["try_number"] > killed["try_number"]
    for name in WORKERS:
        assert any((cluster.stack.folder / f"cache-{name}").rglob("*.parquet")), f"{name} idled"
    assert not (cluster.site.folder / "warehouse").exists()


def test_every_server_is_on_loopback_and_passes_its_health_check(cluster):
    stack = cluster.stack
    pids = {member.pid for name in stack.services.processes for member in family_of(stack, name)}
    listeners = [link for link in psutil.net_connections() if link.status == psutil.CONN_LISTEN]
    assert {link.laddr.ip for link in listeners if link.pid in pids} == {"127.0.0.1"}
    stack.wait_until_healthy("scheduler", "dag-processor")
    stack.services.wait_for(lambda: stack.is_healthy("worker", host=WORKERS[0]), 120)


def test_a_user_logs_in_backfills_and_opens_the_report(cluster):
    cluster.send()
    client = cluster.client
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium", path=PATH), args=QUIET_CHROMIUM
        )
        page = browser.new_page(
            base_url=client.url,
            viewport={"width": 1500, "height": 1100},
            timezone_id="UTC",
            locale="en-US",
        )
        page.set_default_timeout(120_000)
        page.goto("/clicksift/reports/2026-03-10.html")
        page.locator("input[name=username]").fill("admin")
        page.locator("input[name=password]").fill(client.password)
        page.locator("button[type=submit]").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("10 March 2026")
        page.goto("/")
        expect(page.get_by_role("link", name="Reports")).to_be_visible()

        wait_until(lambda: backfills_are_closed(client))
        page.goto(f"/dags/{WAREHOUSE}")
        page.get_by_role("button", name="Trigger Dag").click()
        page.get_by_text("Backfill", exact=True).click()
        for position, clock in enumerate(["00:00", "23:59"]):
            field = page.get_by_role("dialog").get_by_test_id("datetime-input")
            expect(field).to_have_count(2)
            field.nth(position).click()
            page.get_by_placeholder("YYYY/MM/DD").fill("2026/03/12")
            page.get_by_placeholder("HH:mm").fill(clock)
            field.nth(position).click()
            expect(page.get_by_placeholder("HH:mm")).to_have_count(0)
        expect(page.get_by_role("dialog")).to_contain_text("1 run will be triggered")
        with page.expect_response("**/api/v2/backfills") as asked:
            page.get_by_role("button", name="Run Backfill").click()
        assert asked.value.ok, asked.value.text()
        [run] = wait_until(lambda: client.runs(logical_date_gte="2026-03-12T00:30Z"))
        page.goto("about:blank")  # The UI's polling would slow the workers down.
        assert_settles_like_the_command(cluster)

        page.goto(f"/dags/{WAREHOUSE}/runs/{run['dag_run_id']}")
        page.get_by_role("link", name="Report", exact=True).click()
        heading = page.frame_locator("iframe").get_by_role("heading", level=1)
        expect(heading).to_contain_text("12 March 2026")
