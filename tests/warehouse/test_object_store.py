"""The S3 store against a real SeaweedFS, and its local cache, which needs no server."""

import os
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from pipeline.errors import UsageError
from pipeline.simulation import simulate_logs
from pipeline.warehouse.bucket import Bucket
from pipeline.warehouse.file_cache import IN_USE_SECONDS, FileCache
from pipeline.warehouse.object_store import LOOKS_BEFORE_LISTING, ObjectStore
from pipeline.warehouse.storage import Stamp
from tests.cluster.stack import native_stack
from tests.orchestration.tables import assert_same_tables
from tests.support import Site, hit

cluster = pytest.mark.cluster
HOLD_THE_LOCK = """
import pathlib, sys
from pipeline.warehouse.object_store import ObjectStore
with ObjectStore(sys.argv[1], pathlib.Path(sys.argv[2]), 0, lease_seconds=3).lock():
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    from s3fs import S3FileSystem

    folder = tmp_path_factory.mktemp("store")
    with native_stack(folder, folder) as stack, pytest.MonkeyPatch.context() as patch:
        stack.start_store()
        for name, value in stack.store_access().items():
            patch.setenv(name, value)
        stack.wait_until_healthy("store")
        S3FileSystem.clear_instance_cache()
        S3FileSystem().mkdir("tests")
        yield
        S3FileSystem.clear_instance_cache()


@pytest.fixture
def url(server):
    return f"s3://tests/{uuid.uuid4().hex}"


@pytest.fixture
def store(url, tmp_path):
    return ObjectStore(url, tmp_path / "local", 10**6)


@cluster
def test_objects_are_written_listed_and_deleted(store):
    assert (store.read("a/x"), store.stamp("a/x"), store.keys("a")) == (None, None, [])
    for key in ("a/x", "a/day=1/y", "ab/z"):
        store.write(key, key.encode())
    assert store.keys("a") == ["a/day=1/y", "a/x"]
    assert store.read("a/day=1/y") == b"a/day=1/y"
    store.delete("a/x")
    store.delete("a/x")
    assert store.keys("") == ["a/day=1/y", "ab/z"]
    with pytest.raises(FileNotFoundError):
        store.fetch("a/x")


@cluster
def test_a_fetched_file_outlives_the_replacement_of_its_object(store):
    store.write("x", b"old")
    stamp, old = store.stamp("x"), store.fetch("x")
    store.write("x", b"new")
    assert store.stamp("x") != stamp
    assert (old.read_bytes(), store.fetch("x").read_bytes()) == (b"old", b"new")
    store.forget_copies(before=time.time() + 1)
    assert not old.exists()


@cluster
def test_a_survey_answers_as_the_store_does_before_and_after_it_lists(store):
    keys = [f"receipts/{number}.json" for number in range(2 * LOOKS_BEFORE_LISTING)]
    for key in keys[::2]:
        store.write(key, key.encode())
    survey = store.survey()
    for key in keys:
        assert (survey.stamp(key), survey.read(key)) == (store.stamp(key), store.read(key))


@cluster
def test_the_lock_loses_no_update(url, tmp_path):
    def add_ten(number):
        store = ObjectStore(url, tmp_path / str(number), 0)
        for _ in range(10):
            with store.lock():
                store.write("count", b"%d" % (int(store.read("count") or 0) + 1))
        return store

    with ThreadPoolExecutor(6) as pool:
        stores = list(pool.map(add_ten, range(6)))
    assert stores[0].read("count") == b"60"


@cluster
def test_a_live_holder_keeps_the_lock_past_its_lease_and_a_dead_one_loses_it(url, tmp_path):
    def take():
        with ObjectStore(url, tmp_path, 0, lease_seconds=3).lock():
            return holder.poll()

    command = [sys.executable, "-c", HOLD_THE_LOCK, url, tmp_path]
    with (
        ThreadPoolExecutor(1) as pool,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder,
    ):
        assert holder.stdout.readline() == b"held\n"
        taken = pool.submit(take)
        time.sleep(5)
        holder.kill()
        assert taken.result(timeout=60) == -9


@cluster
def test_a_holder_that_lost_the_lock_cannot_write(url, tmp_path):
    store = ObjectStore(url, tmp_path, 0, lease_seconds=0.6)
    with store.lock():
        ObjectStore(url, tmp_path, 0).write(".locks/publish", b"another holder")
        time.sleep(1)
        with pytest.raises(TimeoutError, match="lost the lock"):
            store.write("x", b"late")
    assert (store.read("x"), store.read(".locks/publish")) == (None, b"another holder")


@cluster
def test_a_renewal_that_is_stored_but_answered_with_an_error_keeps_the_lock(
    url, tmp_path, monkeypatch
):
    store, put_if = ObjectStore(url, tmp_path, 0, lease_seconds=3), Bucket.put_if

    def stored_but_failed(*arguments):
        put_if(*arguments)
        raise OSError("500 Internal Error")

    with store.lock():
        with monkeypatch.context() as patch:
            patch.setattr(Bucket, "put_if", stored_but_failed)
            time.sleep(1)
        time.sleep(3)
        store.write("x", b"in time")
    assert (store.read("x"), store.read(".locks/publish")) == (b"in time", b"")


@pytest.mark.parametrize(
    "settings",
    ['warehouse = "s3://b/w"', 'reports = "s3://b/r"', '[[sources]]\npaths = "s3://b/*"'],
)
def test_missing_credentials_get_one_line(site, settings):
    site.configure(settings)
    site.write("a.log", hit())
    environment = {name: value for name, value in os.environ.items() if name[:4] != "AWS_"} | {
        "HOME": str(site.folder),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    }
    command = [sys.executable, "-c", "from pipeline.cli import main; main()", "ingest"]
    done = subprocess.run(command, cwd=site.folder, env=environment, capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert (done.returncode, "credentials" in line) == (1, True)


@cluster
def test_a_store_that_ignores_conditions_is_refused(store, monkeypatch):
    call = Bucket._call

    def without_conditions(self, method, key, IfMatch=None, IfNoneMatch=None, **rest):  # noqa: N803
        return call(self, method, key, **rest)

    monkeypatch.setattr(Bucket, "_call", without_conditions)
    with pytest.raises(UsageError, match="conditional writes"), store.lock():
        pass


@cluster
def test_the_command_gives_the_same_tables_on_the_store_as_in_a_folder(url, tmp_path):
    in_folder, on_store = Site(tmp_path / "folder"), Site(tmp_path / "store")
    on_store.configure(f'warehouse = "{url}/warehouse"\nreports = "{url}/reports"\nshards = 2')
    for site in (in_folder, on_store):
        simulate_logs(site.logs, date(2026, 3, 1), days=2, sessions_per_day=200)
        site.call("run")
    assert_same_tables(on_store, in_folder)
    assert "Nothing to build" in on_store.call("run").stderr
    assert not (on_store.folder / "warehouse").exists()


@cluster
def test_a_wrong_secret_is_explained(url, site, monkeypatch):
    from s3fs import S3FileSystem

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    monkeypatch.setattr(S3FileSystem, "cachable", False)
    site.configure(f'warehouse = "{url}"')
    assert f"Error: {url}/format.json" in site.call("status", status=1).stderr


def test_other_schemes_are_refused(site):
    site.configure('warehouse = "gs://bucket/folder"')
    assert "s3://bucket/folder" in site.call("status", status=2).stderr


def test_the_cache_drops_the_least_recently_used_but_nothing_in_use(tmp_path):
    cache, stamp = FileCache(tmp_path / "cache", limit=250), Stamp(100, "1")

    def add(key, age):
        (tmp_path / key).write_bytes(bytes(100))
        used_at = time.time() - age
        os.utime(cache.add(tmp_path / key, key, stamp), (used_at, used_at))

    add("old", IN_USE_SECONDS + 20)
    add("older", IN_USE_SECONDS + 30)
    add("a", 0)
    assert cache.find("older", stamp) is None
    assert cache.find("old", stamp)
    add("b", 0)
    assert all(cache.find(key, stamp) for key in ("old", "a", "b"))
    assert cache.find("a", Stamp(100, "2")) is None
