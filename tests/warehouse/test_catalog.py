from datetime import date
from pathlib import Path

import duckdb
import pytest

import pipeline
from pipeline.resources import SQL
from pipeline.simulation import simulate_logs
from pipeline.warehouse.contracts import contract, table_names
from pipeline.warehouse.dictionary import data_dictionary
from tests.support import Site, hit, last_hit

# Revenue needs a goal with a value, and is tested with those.
EXAMPLES = sorted({*(SQL / "examples").glob("*.sql")} - {SQL / "examples/revenue.sql"})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("it's [odd]"))
    simulate_logs(site.logs, date(2026, 3, 9), days=3, sessions_per_day=1200)
    site.write("odd.log", hit(page="/gone", status=404, referrer="https://example.net/"), "junk\n")
    # Patterns leave out the newest half hour, so let that be an empty one.
    site.write("later.log", last_hit("2026-03-12"))
    site.call("run")
    return site


def test_every_table_is_there_and_described_before_anything_is_built(site):
    site.write("a.log", hit())
    site.call("ingest")
    for table in table_names():
        described = site.rows(
            "select column_name, comment from duckdb_columns() where table_name = ?", table
        )
        assert described == [(c.name, c.description) for c in contract(table).columns]
    assert site.value("select count(*) from sessions") == 0


def test_an_open_catalogue_blocks_no_run_and_sees_new_days(site, tmp_path, monkeypatch):
    site.write("a.log", hit(), last_hit())
    site.build_warehouse()
    monkeypatch.chdir(tmp_path)
    with duckdb.connect(site.folder / "warehouse/catalog.duckdb", read_only=True) as analyst:
        counts = "select (select count(*) from requests), count(*) from landings"
        assert analyst.sql(counts).fetchall() == [(2, 1)]
        site.write("b.log", hit(day="2026-03-11"))
        site.build_warehouse()
        assert analyst.sql(counts).fetchall() == [(3, 2)]


def test_the_next_command_mends_a_moved_or_damaged_catalogue(site, tmp_path):
    site.write("a.log", hit())
    site.call("ingest")
    moved = Site(site.folder.rename(tmp_path / "moved"))
    moved.call("status")
    path = moved.folder / "warehouse/catalog.duckdb"
    with duckdb.connect(path, read_only=True) as analyst:
        assert analyst.sql("select count(*) from requests").fetchall() == [(1,)]
    path.write_bytes(b"damaged")
    assert moved.value("select count(*) from requests") == 1


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_finds_rows(built, path):
    assert built.rows(path.read_text())


def test_the_macros_find_what_a_pattern_counted(built):
    latest = "from patterns where is_finding qualify day = max(day) over ()"
    findings = built.rows(f"select items, first_day, landings {latest}")
    assert findings
    for items, first_day, landings in findings:
        for macro in ("landings_matching", "sessions_matching"):
            query = f"select count(clicked) from {macro}(?) where day >= ?"
            assert built.value(query, items, first_day) == landings


def test_items_are_data_and_may_be_ranges(built):
    assert built.rows("from landings_matching(?)", ["device=x' or '1'='1"]) == []
    with pipeline.connect(built.folder) as database:
        [(condition,)] = database.sql("select item_condition('size in [10, inf)')").fetchall()
        sizes = "select unnest(['9', '10', '1e9', 'x']) as a_size"
        assert database.sql(f"from ({sizes}) where {condition}").fetchall() == [("10",), ("1e9",)]


def test_a_funnel_counts_steps_in_order(site):
    paths = [["/", "/x", "/cart/1", "/pay"], ["/", "/pay", "/cart/2"], ["/cart/1", "/pay"], ["/"]]
    lines = (
        hit(f"10:0{minute}:00", page, f"192.0.2.{n}")
        for n, path in enumerate(paths)
        for minute, page in enumerate(path)
    )
    site.write("a.log", *lines)
    site.build_warehouse()
    counts = site.column("select sessions from funnel(['/', '/cart/*', '/pay', '/thanks'])")
    assert counts == [3, 2, 1, 0]
    assert site.column("select sessions from funnel(['/'], first_day := '2026-03-11')") == [0]


def test_the_data_dictionary_is_current():
    stored = Path(__file__).parents[2] / "docs" / "data-dictionary.md"
    assert stored.read_text(encoding="utf-8") == data_dictionary()
