from dataclasses import replace
from datetime import date, timedelta

from pipeline.report.summary import Summary

TODAY = date(2026, 3, 25)
YESTERDAY = TODAY - timedelta(days=1)


def summary(day=TODAY, landings=2400, rate=0.25, **changes):
    """A day of even traffic on one server."""
    clicks = round(landings * rate)
    plain = Summary(
        day=day,
        requests_by_server={"web": [100] * 24},
        requests_by_kind={"pageview": 2400},
        rejected=0,
        rejects=[],
        people=landings,
        bots={},
        landings_by_hour=[landings] + [0] * 23,
        labelled=landings,
        clicks=clicks,
        sampled=landings,
        sampled_clicks=clicks,
        design_effect=1.0,
        busiest_address_share=0.0,
        slices={},
        champion=None,
        findings=[],
    )
    return replace(plain, **changes)


def days_before(day, count):
    return [day - timedelta(days=back) for back in range(count, 0, -1)]
