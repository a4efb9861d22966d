"""Small jobs run in a database with other settings, which must change nothing that is stored."""

from datetime import date

from pipeline.engine import building
from pipeline.simulation import simulate_logs
from pipeline.steps.registry import plan
from tests.support import Site


def digests_of_a_run(folder):
    site = Site(folder)
    simulate_logs(site.logs, date(2026, 3, 2), 3, sessions_per_day=150)
    site.call("run")
    planner = plan(site.project)
    return {
        (day, str(output)): file.digest
        for day in planner.calendar.days
        for output, file in planner.receipt(day).files.items()
    }


def test_either_database_stores_the_same_bytes(tmp_path_factory, monkeypatch):
    small = digests_of_a_run(tmp_path_factory.mktemp("small"))
    monkeypatch.setattr(building, "SMALL_INPUT_BYTES", -1)
    assert digests_of_a_run(tmp_path_factory.mktemp("large")) == small
    assert (date(2026, 3, 4), "predictions:click") in small
