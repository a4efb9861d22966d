from dataclasses import replace

import pipeline
from pipeline.engine.building import open_builder
from pipeline.engine.step import Task
from pipeline.errors import DataError
from pipeline.runs.running import run_steps
from pipeline.runs.tidying import complete_removals
from pipeline.steps import registry
from pipeline.steps.registry import plan
from tests.safety.contents import (
    day,
    day_files,
    files_holding,
    litter,
    ordinary_day,
    states,
    stored_file,
    tables,
    visit,
)
from tests.support import hit

THEM = "192.0.2.77"
TWO_DAYS = "[privacy]\nretention_days = 2\n"


def test_old_visitors_go_and_all_else_stays_as_it_was(built, set_today):
    tagged = "/qz-a?utm_source=qz-source&utm_campaign=qz-tag"
    once = [hit("09:00:00", tagged, THEM, referrer="https://qz-site.example/qz-page")]
    built.write("once.log", *once, hit("09:01:00", "/qz-b", THEM))
    built.write("12.log", *ordinary_day(12))
    built.configure(TWO_DAYS)
    set_today(12)
    built.call("run")
    [ids] = built.rows(
        "select visitor_id, requests.address_id, session_id from requests "
        "join sessions using (visitor_id) where page = '/qz-a'"
    )
    before, status = day_files(built), built.json("status")
    assert files_holding(built, *ids)

    set_today(13)
    said = [built.call("run").stderr for _ in range(2)]
    assert ["Expired 1 day (2026-03-10" in each for each in said] == [True, False]
    assert (files_holding(built, *ids), litter(built)) == ([], [])
    after = day_files(built)
    del before["2026-03-11 visitor_state.bin"], after["2026-03-11 visitor_state.bin"]
    assert after.items() <= before.items()
    assert {"2026-03-10 sessions", "2026-03-10 landings"} <= before.keys() - after.keys()
    assert all("2026-03-10" in name for name in before.keys() - after.keys())
    assert built.value("select min(day) from requests") == day(11)
    assert built.value("select min(day) from traffic") == day(10)
    assert built.json("status") == [status[0] | {"state": "expired"}, *status[1:]]
    assert 'href="2026-03-10.html"' in (built.folder / "reports/index.html").read_text()

    set_today(20)
    built.call("run")
    assert files_holding(built, "qz-") == []


def test_a_repair_brings_back_the_days_that_a_mistyped_setting_expired(built, two_days, set_today):
    built.configure(TWO_DAYS)
    set_today(13)
    built.call("run")
    built.configure()
    built.call("run")
    assert states(built) == ["expired", "provisional"]
    assert "2026-03-10 is back, with 15 of its 15" in built.call("ingest", "--repair").stderr
    built.call("run")
    assert tables(built) == tables(two_days)


def test_life_goes_on_after_an_expiry(built, set_today):
    built.configure(TWO_DAYS)
    set_today(20)
    built.call("run")
    frozen = {name: content for name, content in day_files(built).items() if "-03-1" in name}
    assert states(built) == ["expired", "expired"]
    assert pipeline.load_model(built.folder).day == day(11)

    built.configure("[sessions]\ngap_minutes = 5", source='keep_parameters = ["id"]')
    built.write("10.log", *ordinary_day(10), "no request\n")
    built.write("late.log", *visit(11, "192.0.2.9", "/"), *visit(9, "192.0.2.9", "/"))
    built.write("12.log", *ordinary_day(12))
    built.call("run")
    assert "only totals" in built.call("erase", "--ip", "192.0.2.1", "--yes").stderr
    assert states(built) == ["expired", "expired", "provisional"]
    assert frozen.items() <= day_files(built).items()
    assert built.column("select distinct day from requests") == [day(12)]
    assert built.value(
        "select model_day from metrics where day = ? and model = 'champion'", day(12)
    )


def test_old_logs_get_their_reports_before_they_expire(site, two_days):
    site.configure(TWO_DAYS)
    for number in (10, 11):
        site.write(f"{number}.log", *ordinary_day(number))
    site.call("run")
    assert states(site) == ["expired", "expired"]
    assert site.value("select count(*) from sessions") == 0
    metrics = "from metrics order by all"
    assert site.rows(metrics) == two_days.rows(metrics) != []


def test_a_day_that_is_never_built_waits_three_days_at_most(site, set_today):
    site.configure(TWO_DAYS)
    site.write("10.log", *ordinary_day(10))
    site.call("ingest")
    for today, state in ((20, "stale"), (22, "stale"), (23, "expired")):
        set_today(today)
        complete_removals(site.project)
        assert states(site) == [state]


def test_a_failed_day_does_not_wait(site, monkeypatch):
    def fail(job):
        raise DataError("planted")

    step = registry.GRAPH.steps["sessions"]
    monkeypatch.setitem(registry.GRAPH.steps, "sessions", replace(step, build=fail))
    site.configure(TWO_DAYS)
    site.write("10.log", *ordinary_day(10))
    site.call("run", status=1)
    assert (states(site), litter(site)) == (["expired"], [])


def test_a_task_that_an_expiry_overtakes_publishes_nothing(built, set_today):
    stored_file(built, "sessions", 10).unlink()
    project = built.project
    before = plan(project)
    task = Task("sessions", day(10))
    before.fingerprint(task)
    built.configure(TWO_DAYS)
    set_today(13)
    built.call("run")
    with open_builder(project) as builder:
        assert builder.build(before, task) != "built"
    assert built.value("select min(day) from sessions") == day(11)


def test_an_expiry_alone_starts_no_task(built, set_today):
    built.configure(TWO_DAYS)
    set_today(12)
    built.call("run")

    set_today(13)
    started = []
    run_steps(built.project, on_task=lambda task, *_: started.append(task))
    assert started == []
    assert "expired" in (built.folder / "reports/index.html").read_text()
