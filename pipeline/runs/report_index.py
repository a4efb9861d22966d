"""Keeping reports/index.html in step with the days."""

import json

import xxhash

from pipeline.engine.planner import Planner
from pipeline.steps.reports import REPORT
from pipeline.warehouse.layout import Output

INDEX_KEY = "index.html"


def write_index(planner: Planner) -> None:
    """The page carries a signature of what it shows, so an unchanged one costs no rendering."""
    statuses, reports = list(planner.statuses()), planner.project.reports
    if not statuses:
        reports.delete(INDEX_KEY)
        return
    files = {day: planner.file(Output("headline.json"), day) for day in planner.calendar.days}
    digests = {day: file.digest for day, file in files.items() if file}
    signature = xxhash.xxh3_128_hexdigest(repr((REPORT.revision, statuses, digests)).encode())
    if signature.encode() in (reports.read(INDEX_KEY) or b""):
        return
    from pipeline.report.index import IndexDay, index_html

    headlines = {}
    for day in digests:
        headlines[day] = json.loads(planner.stored_files("headline.json", day)[0].read_bytes())
    days = [IndexDay(one.day, one.state, one.reason, headlines.get(one.day)) for one in statuses]
    reports.write(INDEX_KEY, index_html(days, signature).encode())
