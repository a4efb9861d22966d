import json
import shutil

import pytest

import pipeline
from pipeline.simulation import simulate_logs
from pipeline.warehouse.project import FORMAT_VERSION
from tests.safety.contents import day, states, visit
from tests.safety.store_warehouse import ERASED, STORED
from tests.support import Site


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_warehouse_of_each_format_opens_and_goes_on(version, tmp_path):
    site = Site(tmp_path)
    shutil.unpack_archive(STORED / f"format-{version}.zip", site.folder)
    counts = json.loads((site.folder / "rows.json").read_text())
    assert {name: len(site.rows(f"from {name}")) for name in counts} == counts
    assert all(counts.values())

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
