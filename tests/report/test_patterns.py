import json
import re
from datetime import date

import pytest

from pipeline.report.pages import render_page
from pipeline.report.periods import Period


def social(report):
    [pattern] = [one for one in report["patterns"] if re.search("social|facebook", one["words"])]
    return pattern


def test_a_pattern_is_untested_then_new_then_holding(eventful):
    patterns = [social(eventful.report(event)) for event in ("first", "second", "ordinary")]
    assert [one["status"] for one in patterns] == ["untested", "new", "holding"]
    assert {one["first_found_on"] for one in patterns} == {eventful.days["first"]}
    assert patterns[2]["times_found"] == 3


def test_faded_patterns_stand_apart_and_unlike_stakes_are_drawn_apart(eventful):
    day = date.fromisoformat(eventful.days["ordinary"])
    days = dict.fromkeys(("first_day", "last_day", "found_on", "first_found_on"), day)
    report = eventful.report("ordinary")
    row, found = social(report) | days, report["findings"]["click"]
    stakes = ("at_stake", "at_stake_low", "at_stake_high")
    rows = [row | dict.fromkeys(stakes, stake) for stake in (1800, 470)]
    report |= {
        "patterns": [*rows, row | {"status": "faded", "who": "<gone>"}],
        "findings": {"click": found | {"basis": found["basis"] | days}},
    }
    page = render_page("findings.html", report=report, period=Period.around(day, "week"))
    standing, faded = page.split("<h3>Faded")
    assert ("&lt;gone&gt;" in standing, "&lt;gone&gt;" in faded) == (False, True)
    assert re.findall(r'<b style="left: ([\d.]+)%', standing) == ["100.0", "63.1"]


@pytest.mark.parametrize("event", ["ordinary", "new behaviour", "unfinished"])
def test_each_pattern_s_sql_lists_the_sessions_behind_its_figures(eventful, event):
    patterns = eventful.report(event)["patterns"]
    assert patterns
    for one in patterns:
        [counted] = eventful.rows(
            f"select count(*), count(distinct visitor_id), avg(reached::int) from ({one['sql']})"
        )
        assert (one["landings"], one["visitors"], one["click_rate"]) == pytest.approx(counted)
    stored = "select words from pattern_results where day = ? order by rank"
    assert eventful.column(stored, eventful.days[event]) == [one["words"] for one in patterns]


def test_a_week_has_the_findings_of_its_last_day_and_leads_with_them(eventful):
    week = json.loads((eventful.folder / "reports/2026-W10.json").read_text())
    assert week["patterns"] == eventful.report("new behaviour")["patterns"]
    assert week["to_look_at"][0].startswith(f"Visitors {week['patterns'][0]['who']} make ")
