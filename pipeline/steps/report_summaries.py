"""What the findings of later days need of a day: its search's findings, and some landings."""

import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.engine.job import Job
from pipeline.report.evidence import Row, rows_in
from pipeline.report.scored import ScoredLandings
from pipeline.report.summary import KEPT_LANDINGS, Finding, Summary, sample_size

FINDINGS_PER_TARGET = 12


def summarise_day(job: Job) -> None:
    landings, predictions, patterns = (
        job.files(n)[0] for n in ("landings", "predictions", "patterns")
    )
    clicked = pq.ParquetFile(landings).read(["clicked"])["clicked"]
    labelled, clicks = len(clicked) - clicked.null_count, pc.sum(clicked).as_py() or 0
    sample = ScoredLandings.of_day(landings, predictions, sample_size(labelled, clicks))
    found = sorted(rows_in([patterns], is_finding=True), key=lambda row: -row["information_gain"])
    findings = [_finding(row) for row in found if row["rank"] <= FINDINGS_PER_TARGET]
    summary = Summary(job.day, labelled, clicks, len(sample), findings)
    job.write_json("day_summary.json", summary.to_json())
    job.write("kept_landings", sample.head(KEPT_LANDINGS))


def _finding(pattern: Row) -> Finding:
    rate, base = pattern["rate"], pattern["base_rate"]
    lift = rate / base if pattern["target"] == "clickers" else (1 - rate) / (1 - base)
    return Finding(pattern["target"], tuple(pattern["items"]), lift)
