"""Boiling a day down. Totals are exact; slices come from a sample of bounded size."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.engine.job import Job
from pipeline.report.scored import ScoredLandings
from pipeline.report.summary import KEPT_LANDINGS, Finding, Row, Summary, sample_size, slices_of
from pipeline.report.uncertainty import design_effect

FINDINGS_PER_TARGET = 12
CHAMPION_FIGURES = ("status", "landings", "clicks", "auc", "auc_low", "auc_high")


def summarise_day(job: Job) -> None:
    servers: dict[str, list[int]] = defaultdict(lambda: [0] * 24)
    kinds: Counter[str] = Counter()
    for row in stored_rows(job, "traffic"):
        servers[row["server"]][row["hour"]] += row["requests"]
        kinds[row["kind"]] += row["requests"]
    sessions = job.select("report/sessions_by_reason").to_pylist()
    bots = {row["bot_reason"]: row["sessions"] for row in sessions}
    hours = {row["clock_hour"]: row for row in job.select("report/landings_by_hour").to_pylist()}
    labelled, clicks = (sum(row[name] for row in hours.values()) for name in ("labelled", "clicks"))
    rejects = job.select("report/rejects_by_reason").to_pylist() if job.days("rejects") else []
    sample = sampled_landings(job, labelled, clicks)
    champions = stored_rows(job, "metrics", model="champion")
    patterns = stored_rows(job, "patterns", is_finding=True)
    summary = Summary(
        day=job.day,
        requests_by_server=dict(sorted(servers.items())),
        requests_by_kind=dict(kinds.most_common()),
        rejected=max((row.pop("all_lines") for row in rejects), default=0),
        rejects=rejects,
        people=bots.pop(None, 0),
        bots=bots,
        landings_by_hour=[hours[hour]["landings"] if hour in hours else 0 for hour in range(24)],
        labelled=labelled,
        clicks=clicks,
        sampled=len(sample),
        sampled_clicks=int(sample.clicked.sum()),
        design_effect=design_effect(sample.clicked, sample.visitors),
        busiest_address_share=np.bincount(sample.addresses).max(initial=0) / max(len(sample), 1),
        slices=slices_of(sample, sample.grouping_attributes(job.settings)),
        champion={name: champions[0][name] for name in CHAMPION_FIGURES} if champions else None,
        findings=[
            _finding(row)
            for row in sorted(patterns, key=lambda row: -row["information_gain"])
            if row["rank"] <= FINDINGS_PER_TARGET
        ],
    )
    job.write_json("day_summary.json", summary.to_json())
    job.write("kept_landings", sample.head(KEPT_LANDINGS))


def sampled_landings(job: Job, labelled: int, clicks: int) -> ScoredLandings:
    [landings], [predictions] = job.files("landings"), job.files("predictions")
    return ScoredLandings.of_day(landings, predictions, sample_size(labelled, clicks))


def stored_rows(job: Job, name: str, **wanted: Any) -> list[Row]:
    """The day's rows of a small table. Going through DuckDB would take several times as long."""
    files = [pq.ParquetFile(file).read(use_threads=False) for file in job.files(name)]
    table = pa.concat_tables(files).drop_columns("day")
    for column, value in wanted.items():
        table = table.filter(pc.equal(table[column], value))
    return table.to_pylist()


def _finding(pattern: Row) -> Finding:
    rate, base = pattern["rate"], pattern["base_rate"]
    lift = rate / base if pattern["target"] == "clickers" else (1 - rate) / (1 - base)
    return Finding(pattern["target"], tuple(pattern["items"]), lift)
