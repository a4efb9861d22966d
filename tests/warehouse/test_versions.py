"""Queries see one version of a table, whatever is published or swept meanwhile."""

import errno
import shutil
import threading
import time
from datetime import date
from types import SimpleNamespace

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pipeline
from pipeline.warehouse import catalog, versions
from pipeline.warehouse.layout import Output, new_version_key
from tests.support import Site, hit, last_hit

DAYS = [date(2026, 3, number) for number in range(1, 4)]
TOTALS = "select count(*), count(distinct requests), max(requests) from traffic"


def publish(store, number, replaced=()):
    """Three days of `traffic`, in which each row holds the number of the version."""
    keys = [new_version_key(Output("traffic"), day) for day in DAYS]
    with store.lock(), store.scratch() as folder:
        for key in keys:
            pq.write_table(pa.table({"requests": [number] * 1000}), folder / "day")
            store.publish(folder / "day", key)
        versions.show(store, "traffic", keys)
        versions.retire(store, replaced)
        versions.sweep(store)
    return keys


@pytest.fixture
def store(site):
    site.write("a.log", hit())
    site.call("ingest")
    return site.project.store


def test_queries_neither_fail_nor_mix_while_versions_come_and_go(site, store):
    keys, answers, done = publish(store, 0), [], threading.Event()

    def ask():
        with duckdb.connect(site.folder / "warehouse/catalog.duckdb", read_only=True) as analyst:
            while not done.is_set():
                try:
                    answers.extend(analyst.sql(TOTALS).fetchall())
                except duckdb.Error as error:
                    answers.append(error)

    asking = threading.Thread(target=ask)
    asking.start()
    number = 0
    while len(answers) < 60:
        keys = publish(store, number := number + 1, replaced=keys)
    done.set()
    asking.join()
    assert [one for one in answers if isinstance(one, Exception) or one[:2] != (3000, 1)] == []
    assert len(set(answers)) > 1


def test_a_replaced_file_leaves_the_globs_before_it_is_deleted(site, store, monkeypatch):
    old = publish(store, 1)
    new = publish(store, 2, replaced=old)

    def found():
        files = duckdb.execute("from glob(?)", [store.url("versions/traffic/**")]).fetchall()
        return sorted(file.removeprefix(store.url("")) for (file,) in files)

    assert found() == sorted(old + new)
    monkeypatch.setattr(versions, "GRACE_SECONDS", 0)
    versions.sweep(store)
    assert found() == new
    assert pq.read_table(store.url(old[0]))["requests"][0].as_py() == 1
    versions.sweep(store)
    assert (store.keys("versions/traffic"), store.keys(".retired")) == (new, [])
    assert site.rows(TOTALS) == [(3000, 1, 2)]


def test_a_version_from_a_clock_far_ahead_counts(site, store, monkeypatch):
    old, tomorrow = publish(store, 1), time.time() + 86_400
    with monkeypatch.context() as patch:
        patch.setattr(versions, "time", SimpleNamespace(time=lambda: tomorrow))
        publish(store, 2, replaced=old)
    assert site.rows(TOTALS) == [(3000, 1, 2)]


def test_a_filter_on_the_day_opens_only_its_files(site, store):
    store.fetch(publish(store, 1)[1]).write_text("unreadable")
    assert site.value("select sum(requests) from traffic where day = '2026-03-03'") == 1000


@pytest.mark.parametrize("name", ["what?", "back\\slash", "day=2020-01-01", "it's [odd] *"])
def test_any_folder_can_hold_a_project(tmp_path, monkeypatch, name):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    site = Site(tmp_path / name / "site")
    site.write("a.log", hit(), last_hit())
    site.build_warehouse()
    days = "select day from requests union select day from landings"
    assert site.column(days) == [date(2026, 3, 10)]
    assert site.value("select count(*) from files") == 1


def test_a_read_only_copy_is_queried_for_its_own_rows(site, store, tmp_path, monkeypatch):
    shutil.copytree(site.folder, tmp_path / "copy")
    shutil.rmtree(site.folder)

    def read_only(*_):
        # File modes do not bind root.
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(catalog.FolderStore, "lock", read_only)
    monkeypatch.setattr(catalog.FolderStore, "scratch", read_only)
    with pipeline.connect(tmp_path / "copy") as database:
        assert database.sql("select count(*) from requests").fetchall() == [(1,)]
