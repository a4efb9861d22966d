import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pipeline.errors import DataError
from pipeline.patterns.table_files import read_table
from pipeline.patterns.tables import TableItems, as_table


def named(values, bins=5):
    table = pl.DataFrame({"x": values})
    items = TableItems(table, bins)
    return [
        items.name(item)[2:] if item >= 0 else None for item in items.encode(table)[:, 0].tolist()
    ]


def test_numbers_go_into_five_equal_bins():
    bins = ["(-inf,2]", "(2,4]", "(4,6]", "(6,8]", "(8,inf)"]
    assert named(range(1, 11)) == np.repeat(bins, 2).tolist()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0] * 94 + [1, 2, 3, 4, 5, 6], {"0", "(0,inf)"}),
        ([1, 2, 3, 4, 5, 6] + [9] * 94, {"(-inf,9)", "9"}),
        ([1.5, None, float("nan"), 2.0, float("inf")], {"1.5", None, "2", "(2,inf)"}),
        (pl.Series([0.1, 0.2], dtype=pl.Float32), {"0.1", "0.2"}),
        ([2**60, 2**60 + 1], {str(2**60), str(2**60 + 1)}),
        ([True, None], {"true", None}),
        ([None, None], {None}),
    ],
)
def test_awkward_columns_get_true_names(values, expected):
    assert set(named(values)) == expected


def test_without_bins_every_number_is_an_item():
    assert named(range(20), bins=0) == list(map(str, range(20)))


def test_pandas_categories_and_mixed_columns_are_text():
    frame = pd.DataFrame({"code": pd.Categorical([1, 2]), "mixed": [1, "a"], 3: [1.5, None]})
    assert as_table(frame).rows() == [("1", "1", 1.5), ("2", "a", None)]


@pytest.mark.parametrize(
    "text",
    [
        "price,zip\n1234.5,01234\n7,99\nNA,\n",
        '\ufeffprice,zip\r\n"$1,234.50",01234\r\n\r\n7,99\r\n?,\r\n',
        "Prices\n\nprice;zip\n1.234,5;01234\n7,0;99\nn/a;\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    path = tmp_path / "table.csv.gz"
    path.write_bytes(gzip.compress(text.encode()))
    assert read_table(path).rows() == [(1234.5, "01234"), (7, "99"), (None, None)]


def test_a_stray_word_among_numbers_is_missing_and_reported(tmp_path, caplog):
    path = tmp_path / "table.csv"
    path.write_text("price,tag\nEUR,\n" + "".join(f"{n},x\n" for n in range(30)))
    assert read_table(path)["price"].to_list() == [None, *range(30)]
    assert "'EUR' counts as missing" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"a;b\n1,234;x\n950;y\n", "column 'a': '1,234' may hold"),
        ("a.csv", b"a,b\ncaf\xe9,1\n", "byte 7 is not UTF-8"),
        ("a.csv.gz", gzip.compress(b"a,b\n1,2\n", mtime=0)[:-6], "cannot be read"),
        ("a.parquet", b"a,b\n1,2\n", "cannot be read"),
    ],
)
def test_unreadable_tables_are_explained(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=message):
        read_table(tmp_path / name)
