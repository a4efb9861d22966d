"""A changed byte makes every later step stale, so the same rows must be stored the same."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.warehouse import parquet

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
