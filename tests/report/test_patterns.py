import json
import re

import pytest


def social(report):
    [pattern] = [one for one in report["patterns"] if re.search("social|facebook", one["words"])]
    return pattern


def test_a_pattern_is_untested_then_new_then_holding_then_faded(eventful):
    events = ("first", "second", "ordinary", "new behaviour")
    patterns = [social(eventful.report(event)) for event in events]
    assert [one["status"] for one in patterns] == ["untested", "new", "holding", "faded"]
    assert {one["first_found_on"] for one in patterns} == {eventful.days["first"]}
    standing, faded = eventful.page("new behaviour").split("<h3>Faded")
    assert patterns[-1]["who"] in faded
    assert f"<b>{patterns[-1]['who']}" not in standing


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
