"""A changed byte makes every later step stale, so the same rows must be stored the same."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.warehouse import parquet
from tests.safety.contents import day_files
from tests.support import Site, hit, last_hit

SCHEMA = pa.schema({"id": pa.int64(), "page": pa.string(), "pages": pa.list_(pa.string())})


def some_rows(count):
    draw = random.Random(count)
    pages = [None, *(f"/{number}" for number in range(20))]
    rows = [
        {
            "id": number,
            "page": draw.choice(pages),
            "pages": draw.choice([None, [], draw.choices(pages, k=3)]),
        }
        for number in range(count)
    ]
    return pa.Table.from_pylist(rows, SCHEMA)


@pytest.mark.parametrize("count", [0, 7, 32, 100])
def test_bytes_depend_on_neither_codes_nor_shards(tmp_path, monkeypatch, count):
    monkeypatch.setattr(parquet, "ROW_GROUP_ROWS", 16)
    rows = some_rows(count)
    parquet.write_parquet(rows, tmp_path / "plain")

    coded_backwards = rows["page"].combine_chunks()[::-1].dictionary_encode()[::-1]
    parquet.write_parquet(rows.set_column(1, "page", coded_backwards), tmp_path / "coded")

    shards = {"a": rows[: count // 3], "b": rows[:0], "c": rows[count // 3 :]}
    for name, shard in shards.items():
        parquet.write_parquet(shard, tmp_path / name)
    parquet.concatenate_parquet([tmp_path / name for name in shards], tmp_path / "merged")

    assert pq.read_table(tmp_path / "plain").to_pylist() == rows.to_pylist()
    assert len({(tmp_path / name).read_bytes() for name in ("plain", "coded", "merged")}) == 1


def test_a_day_streamed_in_shards_is_stored_like_a_small_one(tmp_path, monkeypatch):
    views = [(minute, visitor) for minute in range(9) for visitor in range(1, 4)]
    lines = [hit(f"10:0{at}:00", f"/{at * who % 5}", f"192.0.2.{who}") for at, who in views]

    def stored(name, settings):
        site = Site(tmp_path / name)
        site.configure(settings)
        site.write("a.log", *lines, last_hit())
        site.build_warehouse()
        assert site.value("select count(*) from actions") == len(views)
        tables = [site.folder / "warehouse" / table for table in ("sessions", "actions")]
        return [file.read_bytes() for table in tables for file in table.glob("*/*.parquet")]

    small = stored("small", "")
    monkeypatch.setattr("pipeline.engine.building.SMALL_INPUT_BYTES", 0)
    monkeypatch.setattr("pipeline.engine.job.STREAMED_ROWS", 4)

    # There are more shards than visitors, so some are empty.
    assert len(small) == 2
    assert stored("large", "shards = 5") == small


def test_slices_of_visitors_change_no_byte(tmp_path, monkeypatch):
    draw = random.Random(0)
    views = [
        {
            "time": f"2026-03-0{day}T{hour:02}:0{minute}:00Z",
            "visitor": f"v{who}",
            "url": draw.choice(["/", "/a", "/thanks"]),
            # Only one visitor has this field, so most slices do not.
            "plan": "gold" if who == 0 else None,
        }
        for day in (1, 2, 3)
        for hour in (9, 15, 23)
        for who in draw.sample(range(12), 8)
        for minute in range(draw.randint(1, 3))
    ]

    def stored(name, settings=""):
        site = Site(tmp_path / name)
        site.configure(
            f'{settings}\n[attributes]\nhistory_days = 2\n[goals.order]\nreach = ["/thanks"]',
            'columns = { time = "time", visitor = "visitor", url = "url" }\nattributes = ["plan"]',
        )
        site.write("a.jsonl", *(json.dumps(view) + "\n" for view in views))
        site.call("run")
        assert site.value("select count(a_plan) * count(a_last_exit) from landings")
        return {name: content for name, content in day_files(site).items() if "/" not in name}

    whole = stored("whole")
    monkeypatch.setattr("pipeline.engine.building.SMALL_INPUT_BYTES", 0)
    monkeypatch.setattr("pipeline.engine.slices.FEWEST_ROWS", 1)
    monkeypatch.setattr("pipeline.engine.slices.MEMORY_PER_ROW", 2 * 10**8)
    assert b"order:goal_met" in whole["2026-03-02 visitor_state.bin"]
    assert b"on the last visit" in whole["2026-03-03 goal_history:order"]
    assert stored("sliced", "shards = 2") == whole
