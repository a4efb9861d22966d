import json
import os
import random

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.errors import DataError, explanation
from pipeline.warehouse.ledger import read_ledger
from tests.safety.contents import (
    copy_of,
    day_files,
    derived_paths,
    litter,
    ordinary_day,
    stored_file,
    tables,
)
from tests.safety.faults import flip_a_bit


def cut_short(path):
    path.write_bytes(path.read_bytes()[:20])


def test_any_derived_file_or_receipt_may_be_lost_or_damaged(built):
    whole, rng = day_files(built), random.Random(0)
    for _ in range(4):
        paths = derived_paths(built)
        paths += [built.folder / "warehouse/catalog.duckdb", built.folder / "reports/index.html"]
        records = [*built.folder.glob("warehouse/receipts/*"), *built.folder.glob("*/listings/*")]
        for path in rng.sample(paths, 7) + rng.sample(sorted(records), 2):
            rng.choice([os.remove, cut_short])(path)
        built.call("run")
        assert (day_files(built), litter(built)) == (whole, [])
        assert built.value("select count(*) from sessions") == 16


def test_records_of_another_shape_and_stray_files_are_passed_over(built):
    whole, store = day_files(built), built.project.store
    shapes = [b"[]", b'{"files": {"a": 1}, "fingerprints": {}, "failures": {}}']
    for key, shape in zip(store.keys("receipts"), shapes, strict=True):
        store.write(key, shape)
    strays = ["pieces/.DS_Store", "versions/sessions/.DS_Store", "receipts/notes.txt"]
    for key in strays:
        store.write(key, b"")
    built.call("run")
    assert (day_files(built), sorted(litter(built))) == (whole, strays[:2])
    assert built.value("select count(*) from sessions") == 16


def test_bit_rot_does_not_spread_to_later_days(built, tmp_path):
    built.write("12.log", *ordinary_day(12))
    calm = copy_of(built, tmp_path / "calm")
    for name in ("sessions", "reservoirs", "click_models.json", "next_page_counts"):
        flip_a_bit(stored_file(built, name, 10))
    for site in (built, calm):
        site.call("run")
    assert day_files(built) == day_files(calm)


def test_verify_finds_the_rot_that_no_step_reads(built):
    whole, path = day_files(built), stored_file(built, "metrics", 11)
    flip_a_bit(path)
    assert f"{path} was damaged" in built.call("run", "--verify").stderr
    assert day_files(built) == whole


@pytest.mark.parametrize(("damage", "options"), [(os.remove, []), (flip_a_bit, ["--verify"])])
def test_lost_requests_are_named_and_can_be_repaired(built, two_days, damage, options):
    [part] = built.folder.glob("warehouse/requests/day=2026-03-10/*")
    damage(part)
    for call in (["run", *options], ["erase", "--ip", "192.0.2.1", "--yes"]):
        message = built.call(*call, status=1).stderr
        assert f"{part} is missing or damaged" in message and "ingest --repair" in message
    built.call("ingest", "--repair")
    built.call("run", "--verify")
    assert tables(built) == tables(two_days)


def test_a_query_never_passes_over_lost_requests(built):
    [part] = built.folder.glob("warehouse/requests/day=2026-03-10/*")
    part.unlink()
    with pytest.raises(duckdb.Error, match=f"{part.name} is missing"):
        built.value("select count(*) from requests")


@pytest.mark.parametrize("damage", [os.remove, cut_short])
@pytest.mark.parametrize("name", ["ledger.json", "format.json"])
def test_a_lost_ledger_or_format_stops_the_run_before_it_sweeps(built, name, damage):
    damage(built.folder / "warehouse" / name)
    stored = sorted(built.folder.glob("warehouse/*/day=*/*"))
    message = built.call("run", status=1).stderr
    assert name in message and "from a backup" in message
    assert sorted(built.folder.glob("warehouse/*/day=*/*")) == stored


def test_no_flipped_bit_makes_the_ledger_list_other_parts(built):
    store, rng = built.project.store, random.Random(0)
    content, parts = store.read("ledger.json"), list(read_ledger(store).parts)
    refused = 0
    for place in rng.sample(range(len(content)), 300):
        damaged = bytearray(content)
        damaged[place] ^= 1 << rng.randrange(8)
        store.fetch("ledger.json").write_bytes(damaged)
        try:
            assert list(read_ledger(store).parts) == parts, place
        except DataError:
            refused += 1
    assert refused


def test_another_key_or_none_stops_the_run(built, monkeypatch):
    monkeypatch.setenv("CLICKSIFT_KEY", "some other key of fair length")
    for call in (["run"], ["erase", "--ip", "192.0.2.1", "--yes"]):
        assert "not the one that this warehouse" in built.call(*call, status=2).stderr
    monkeypatch.delenv("CLICKSIFT_KEY")
    assert "key is missing" in built.call("run", status=2).stderr
    assert not (built.folder / "clicksift.key").exists()


def test_a_newer_format_stops_the_run(built):
    path = built.folder / "warehouse/format.json"
    path.write_text(json.dumps({"format_version": 3}))
    assert "has format 3" in built.call("run", status=1).stderr


WRITERS = {
    "DuckDB": lambda: duckdb.execute(
        "copy (from range(99999)) to '/dev/full' (use_tmp_file false)"
    ),
    "Polars": lambda: pl.select(pl.int_range(99999)).lazy().sink_parquet("/dev/full"),
    "Arrow": lambda: pq.ParquetWriter("/dev/full", pa.schema({"a": pa.int8()})).close(),
}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
@pytest.mark.parametrize("library", WRITERS)
def test_each_library_s_full_disk_is_recognised(library):
    with pytest.raises(Exception, match="space") as caught:
        WRITERS[library]()
    assert explanation(caught.value).startswith("The disk is full")


def test_duckdb_out_of_memory_is_recognised_and_a_fault_of_ours_is_not():
    database = duckdb.connect(config={"memory_limit": "2MB", "temp_directory": ""})
    with pytest.raises(duckdb.Error) as caught:
        database.execute("select list(range) from range(9999999)").fetchall()
    assert "raise `shards`" in explanation(caught.value)
    assert explanation(KeyError("page")) is None
