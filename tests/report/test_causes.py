"""What was planted in the logs is what the report names, and nothing else."""

import pytest


def kinds(report):
    """The checks against recent days have tests of their own."""
    found = [cause["kind"] for cause in report["faults"] + report["causes"]]
    return [kind for kind in found if kind != "failed_check"]


@pytest.mark.parametrize("event", ["first", "second", "third", "ordinary"])
def test_nothing_is_named_when_nothing_happened(eventful, event):
    report = eventful.report(event)
    assert report["faults"] == report["causes"] == []
    assert report["answers"]["data"].startswith("Yes.")
    verdicts = {report[figure]["verdict"] for figure in ("landings", "click_rate", "auc")}
    assert verdicts <= {"noise", "unknown"}


def test_a_missing_server_is_named(eventful):
    report = eventful.report("missing server")
    assert kinds(report) == ["missing_server"]
    assert report["answers"]["data"].startswith("No. The log “logs/south.log” is missing.")
    assert report["landings"]["verdict"] == "down"
    assert report["click_rate"]["verdict"] == "noise"


def test_a_wave_of_bots_is_named_and_moves_no_figure(eventful):
    report = eventful.report("bot wave")
    assert kinds(report) == ["bot_wave"]
    assert "400 sessions, against a usual 5" in report["answers"]["data"]
    assert "“declared”" in report["faults"][0]["detail"]
    assert report["landings"]["verdict"] == "noise"


def test_a_change_of_behaviour_is_pinned_on_its_group(eventful):
    report = eventful.report("new behaviour")
    assert kinds(report) == ["behaviour", "model"]
    behaviour, model = report["causes"]
    assert "less likely to click" in behaviour["title"]
    assert behaviour["title"] in report["answers"]["change"]
    for cause in (behaviour, model):
        assert "social" in cause["title"] or "facebook.com" in cause["title"]
    assert report["auc"]["verdict"] == "down"


def test_a_change_of_mix_is_not_taken_for_one_of_behaviour(eventful):
    report = eventful.report("new mix")
    assert report["click_rate"]["verdict"] == "up"
    assert "mix" in kinds(report)
    assert "behaviour" not in kinds(report)
    shift = report["mix"][0]
    assert shift["item"] in ("channel=social", "referrer=facebook.com")
    assert (shift["usual_share"], shift["share"]) == pytest.approx((1.5 / 10.2, 8 / 16.7), abs=0.04)


def test_a_hole_and_unreadable_lines_are_named(eventful):
    report = eventful.report("damaged log")
    hole, rejects = report["faults"]
    assert hole["title"] == "Nothing was logged from 09:00 to 12:00."
    assert rejects["title"].startswith("40 lines")
    assert "south" in rejects["detail"]
    assert "line 101" in rejects["detail"]
    assert "The last earlier day with data is 9 Mar." in report["answers"]["data"]


def test_an_unfinished_day_is_compared_with_the_same_hours(eventful):
    report = eventful.report("unfinished")
    assert report["is_provisional"]
    assert kinds(report) == ["open_labels"]
    assert report["answers"]["data"].startswith("Not yet. The logs stop before 04:00")
    assert report["landings"]["verdict"] == "noise"
    assert report["landings"]["usual"] == pytest.approx(1200 * 3 / 24, rel=0.2)
