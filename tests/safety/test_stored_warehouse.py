import json
import random
import shutil

import pytest

import pipeline
from pipeline.simulation import simulate_logs
from pipeline.warehouse.project import FORMAT_VERSION
from tests.safety.contents import day, day_files, litter, states, tables, visit
from tests.safety.faults import attempt
from tests.safety.store_warehouse import ERASED, STORED
from tests.support import Site


def unpacked(version, folder):
    site = Site(folder)
    shutil.unpack_archive(STORED / f"format-{version}.zip", site.folder)
    return site, json.loads((site.folder / "rows.json").read_text())


def test_a_migration_survives_a_kill_at_each_point(tmp_path):
    (calm, counts), (site, _) = (unpacked(1, tmp_path / name) for name in ("calm", "struck"))
    points = attempt(calm, ["sql", "select 1"], lambda point: None).points
    commit = points.index(("publish", "format.json", 1))
    rng, struck = random.Random(0), set()
    # Before the commit each try starts afresh, so a sample of those points must do.
    chosen = {*rng.sample(points[:commit], 5), *points[commit - 2 : commit + 2], points[-1]}
    chosen |= {*rng.sample(points[commit:], 12)}

    def at_each_new_point(point):
        if point in chosen - struck:
            struck.add(point)
            return "kill"
        return None

    while attempt(site, ["sql", "select 1"], at_each_new_point).fault:
        pass
    site.project.store.sweep_scratch()
    site.project.reports.store.sweep_scratch()
    assert len(struck) >= 15
    assert {name: len(site.rows(f"from {name}")) for name in counts} == counts
    assert (tables(site), day_files(site), litter(site)) == (tables(calm), day_files(calm), [])


def test_a_migration_keeps_other_files_and_leaves_none_of_format_1(tmp_path):
    site, _ = unpacked(1, tmp_path)
    theirs = [site.folder / "warehouse/models/notes.sql", site.folder / "reports/2025-01-01.html"]
    for path in theirs:
        path.write_text("mine")
    site.call("run")
    assert [path.read_text() for path in theirs] == ["mine"] * 2
    old = ("ledger.parquet", "receipts/*/*", "reservoirs", "evidence/*", "headline/*")
    assert [path for name in old for path in site.folder.glob(f"warehouse/{name}/*")] == []
    assert "2026-03-10.html" in (site.folder / "reports/index.html").read_text()
    assert site.column("select distinct goal from metrics") == ["click"]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_warehouse_of_each_format_opens_and_goes_on(version, tmp_path):
    site, counts = unpacked(version, tmp_path)
    assert {name: len(site.rows(f"from {name}")) for name in counts} == counts
    assert all(counts[name] for name in ("requests", "sessions", "metrics", "patterns"))
    assert pipeline.load_model(site.folder).day == day(12)

    simulate_logs(site.logs, day(13), days=1, sessions_per_day=100)
    site.write("back.log", *visit(13, ERASED, "/back"), *visit(10, "192.0.2.1", "/back"))
    assert "damaged" not in site.call("run", "--verify").stderr
    assert states(site) == ["expired", "complete", "complete", "provisional"]
    assert site.value("select count(*) from requests where day < ?", day(13)) == counts["requests"]
    assert site.value("select count(*) from requests where page = '/back'") == 0
    # The baseline comes from the expired day, so its stored form must still be read.
    baseline = "select model_day from metrics where model = 'baseline' and day = ?"
    assert site.value(baseline, day(13)) == day(10)
    assert pipeline.load_model(site.folder).day == day(13)
