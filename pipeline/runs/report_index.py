"""Keeping reports/index.html in step with the days."""

import json
from dataclasses import asdict
from datetime import date
from typing import Any

import xxhash

from pipeline.engine.planner import Planner
from pipeline.report.periods import PAGE_NAMES, Period
from pipeline.steps.reports import outputs_of
from pipeline.warehouse.layout import Output

INDEX_KEY = "index.html"
OTHER_PAGES = ("experiment-", "compare-")


def write_index(planner: Planner) -> None:
    """The page carries a signature of what it shows, so an unchanged one costs no rendering."""
    statuses, reports = list(planner.statuses()), planner.project.reports
    if not statuses:
        reports.delete(INDEX_KEY)
        return
    files = {
        Period.around(day, kind): (day, file.digest)
        for day in planner.calendar.days
        for kind in PAGE_NAMES
        if (file := planner.file(Output(outputs_of(kind)[2]), day))
    }
    others = sorted(n for n in reports.names() if n.startswith(OTHER_PAGES) and n.endswith(".html"))
    notes = [asdict(note) for note in planner.calendar.record.notes]
    signature = xxhash.xxh3_128_hexdigest(repr((statuses, files, others, notes)).encode())
    if signature.encode() in (reports.read(INDEX_KEY) or b""):
        return
    from pipeline.report.index import IndexDay, index_html

    def headline(period: Period, day: date) -> Any:
        return json.loads(planner.stored_files(outputs_of(period.kind)[2], day)[0].read_bytes())

    headlines = {period: headline(period, day) for period, (day, _) in files.items()}
    days = [
        IndexDay(one.day, one.state, one.reason, headlines.get(Period.around(one.day, "day")))
        for one in statuses
    ]
    reports.write(INDEX_KEY, index_html(days, signature, headlines, others, notes).encode())
