from dataclasses import replace

import pytest

from pipeline.errors import DataError
from pipeline.steps import registry
from tests.safety.contents import (
    day,
    files_holding,
    litter,
    ordinary_day,
    states,
    tables,
    visit,
)
from tests.support import FIREFOX, Site, hit

THEM = "192.0.2.77"
TOMBSTONES = ["clicksift.tombstones", "warehouse/tombstones.json"]


def their_visits(*numbers):
    hours = range(8, 13)
    return [x for n in numbers for h in hours for x in visit(n, THEM, "/qz-a", "/qz-b", hour=h)]


def traces(site):
    """Their pages, and each number that stands for them."""
    [ids] = site.rows(
        "select list(visitor_id) || list(requests.address_id) || list(session_id) from requests "
        "join sessions using (visitor_id) where page = '/qz-a'"
    )
    return ["qz-", *set(*ids)]


def test_it_ends_as_if_they_had_never_come(built, two_days):
    built.write("them.log", *their_visits(9, 10, 11))
    built.call("run")
    signs = traces(built)
    folders = {folder for name in files_holding(built, *signs) for folder in name.split("/")}
    assert {"requests", "sessions", "reservoirs", "next_page_models"} <= folders

    result = built.call("erase", "--ip", THEM, input="y\n")
    assert "Erase 30 requests of 1 visitor for good?" in result.stderr
    assert "source logs are untouched" in result.stderr
    assert (files_holding(built, *signs), litter(built)) == (TOMBSTONES, [])
    assert files_holding(built, THEM, "qz-") == []
    assert tables(built) == tables(two_days)
    assert sorted(path.name for path in built.folder.glob("reports/*.html")) == sorted(
        path.name for path in two_days.folder.glob("reports/*.html")
    )

    built.configure(source='keep_parameters = ["id"]')
    built.write("them.log", *their_visits(9, 10, 11), "no request\n")
    built.write("more.log", *their_visits(12))
    built.call("run")
    assert tables(built) == tables(two_days)


def test_it_reaches_the_last_good_files_of_a_failed_day(built, monkeypatch):
    built.write("them.log", *their_visits(10))
    built.call("run")
    signs, step = traces(built), registry.GRAPH.steps["sessions"]

    def fail_on_the_tenth(job):
        if job.day == day(10):
            raise DataError("planted")
        step.build(job)

    monkeypatch.setitem(registry.GRAPH.steps, "sessions", replace(step, build=fail_on_the_tenth))
    assert "Erased 10 requests" in built.call("erase", "--ip", THEM, "--yes", status=1).stderr
    assert files_holding(built, *signs) == TOMBSTONES
    assert states(built) == ["failed", "provisional"]


def test_the_only_visitor_leaves_no_report(site):
    site.write("them.log", *their_visits(10))
    site.call("run")
    site.call("erase", "--ip", THEM, "--yes")
    assert files_holding(site, "qz-") == []
    assert not [*site.folder.glob("reports/2*"), *site.folder.glob("warehouse/**/*2026-03-10*")]


def test_saying_no_changes_nothing(built):
    ledger = built.project.store.read("ledger.json")
    shown = built.call("erase", "--ip", "192.0.2.2", input="n\n", status=1).stdout
    assert "2026-03-10  2026-03-11" in shown
    assert (built.project.store.read("ledger.json"), litter(built)) == (ledger, [])


ROWS = """time,visitor,cookie,ip,url
2026-03-10 10:00:00,ana,c-one,192.0.2.1,/home
2026-03-10 11:00:00,ana,c-two,192.0.2.2,/work
2026-03-10 12:00:00,4711,c-three,2001:db8:0:1::1,/phone
2026-03-10 13:00:00,cy,c-four,2001:db8:0:1::2,/tablet
2026-03-10 14:00:00,di,c-five,2001:db8:0:2::1,/other
"""


@pytest.mark.parametrize(
    ("options", "gone"),
    [
        (["--ip", "::ffff:192.0.2.1"], {"/home", "/work"}),
        (["--cookie", "c-two", "--visitor", "4711"], {"/home", "/work", "/phone"}),
        (["--ip", "2001:DB8:0:1::/64"], {"/phone", "/tablet"}),
        (["--ip", "2001:db8:0:1:0:0:0:2", "--visitor", "nobody"], {"/tablet"}),
    ],
)
def test_all_requests_of_a_matching_visitor_go(site, options, gone):
    site.write("a.csv", ROWS)
    site.call("ingest")
    pages = set(site.column("select page from requests"))
    site.call("erase", *options, "--yes")
    assert pages - set(site.column("select page from requests")) == gone


def test_a_pseudonym_from_the_tables_spares_others_at_the_address(site):
    site.write("a.log", hit(page="/theirs"), hit(agent=FIREFOX))
    site.call("ingest")
    pseudonym = site.value("select visitor_id from requests where page = '/theirs'")
    site.call("erase", "--visitor", pseudonym, "--yes")
    assert site.column("select page from requests") == ["/"]


def test_somebody_whose_logs_are_still_to_come_is_kept_out(built):
    assert "Nothing matches" in built.call("erase", "--ip", THEM, input="y\n").stderr
    built.write("12.log", *their_visits(12), *ordinary_day(12))
    built.call("ingest")
    assert files_holding(built, "qz-") == []


@pytest.mark.parametrize(
    "options", [[], ["--ip", "192.0.2"], ["--ip", "192.0.2.0/24"], ["--cookie", " "]]
)
def test_a_mistaken_call_is_refused(built, options):
    assert "--ip" in built.call("erase", *options, "--yes", status=2).stderr


def test_no_warehouse_is_made_in_the_wrong_folder(tmp_path):
    site = Site(tmp_path)
    assert "no warehouse" in site.call("erase", "--ip", THEM, "--yes", status=2).stderr
    assert not (tmp_path / "warehouse").exists()
