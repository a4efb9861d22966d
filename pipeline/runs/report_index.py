"""Keeping reports/index.html in step with the days."""

import json

import xxhash

from pipeline.engine.planner import Planner
from pipeline.engine.step import Task
from pipeline.steps.reports import REPORT

INDEX_KEY = "index.html"


def write_index(planner: Planner) -> None:
    """The page carries a signature of what it shows, so an unchanged one costs no rendering."""
    statuses, reports = list(planner.statuses()), planner.project.reports
    if not statuses:
        reports.delete(INDEX_KEY)
        return
    receipts = {day: planner.receipt(Task(REPORT.name, day)) for day in planner.calendar.days}
    digests = {
        day: receipt["outputs"]["headline.json"]["digest"]
        for day, receipt in receipts.items()
        if receipt
    }
    signature = xxhash.xxh3_128_hexdigest(repr((REPORT.revision, statuses, digests)).encode())
    if signature.encode() in (reports.read(INDEX_KEY) or b""):
        return
    from pipeline.report.index import IndexDay, index_html

    headlines = {}
    for day in digests:
        store, key = planner.location("headline.json", day)
        headlines[day] = json.loads(store.read(key) or b"null")
    days = [IndexDay(one.day, one.state, one.reason, headlines.get(one.day)) for one in statuses]
    reports.write(INDEX_KEY, index_html(days, signature).encode())
