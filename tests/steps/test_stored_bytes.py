"""A changed byte makes every later step stale, so the same rows must be stored the same."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.warehouse import parquet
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
