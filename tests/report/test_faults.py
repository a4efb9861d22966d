"""What counts as a fault in a day's data, on made-up totals."""

from datetime import date
from zoneinfo import ZoneInfo

from pipeline.report.faults import data_faults, hours_due
from tests.report.builders import TODAY, YESTERDAY, days_before, totals

HISTORY = [totals(day) for day in days_before(TODAY, 21)]


def titles(today, earlier=HISTORY, zone="UTC"):
    hours = hours_due(today, False, ZoneInfo(zone))
    return [fault.title for fault in data_faults(today, earlier, hours)]


def test_a_server_that_falls_silent_for_hours_is_named():
    def with_south(day, requests):
        return totals(day, requests_by_server={"north": [50] * 24, "south": requests})

    earlier = [with_south(day, [50] * 24) for day in days_before(TODAY, 7)]
    today = with_south(TODAY, [50] * 14 + [0] * 10)
    assert titles(today, earlier) == ["The log “south” is silent from 14:00 to 24:00."]


def test_hours_that_arrive_in_a_file_of_another_name_leave_no_hole():
    logs = {"web": [100] * 14 + [0] * 10, "late": [0] * 14 + [100] * 10}
    assert titles(totals(requests_by_server=logs)) == []
    assert titles(totals(), [totals(YESTERDAY, requests_by_server=logs)]) == []


def test_renamed_logs_silent_nights_and_a_skipped_hour_are_no_faults():
    assert titles(totals(requests_by_server={"renamed": [100] * 24})) == []

    night = {"web": [0] * 6 + [100] * 18}
    sleepy = [totals(day, requests_by_server=night) for day in days_before(TODAY, 7)]
    assert titles(totals(requests_by_server=night), sleepy) == []
    assert titles(totals(requests_by_server=night)) == ["Nothing was logged from 00:00 to 06:00."]

    spring = totals(date(2026, 3, 29), requests_by_server={"web": [100, 100, 0] + [100] * 21})
    assert titles(spring, zone="Europe/Amsterdam") == []
    assert titles(spring, earlier=[]) == ["Nothing was logged from 02:00 to 03:00."]


def test_hours_of_server_errors_are_an_outage_and_scattered_ones_are_not():
    assert titles(totals(server_errors_by_hour=[5] * 24)) == []
    assert titles(totals(server_errors_by_hour=[0] * 8 + [95] * 8 + [0] * 8)) == [
        "The site answered most requests with a server error from 08:00 to 16:00."
    ]


def test_one_address_behind_many_visits_is_named():
    assert titles(totals(busiest_address_share=0.4)) == ["One address made 40% of the visits."]
