"""The work of the step in findings.py."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.attributes.items import attribute_of
from pipeline.attributes.names import PREFIX
from pipeline.engine.job import Job
from pipeline.findings.groups import GROUPS_PER_ATTRIBUTE, largest_groups, segmentation
from pipeline.findings.landings import Landings, without_ignored
from pipeline.findings.likeness import PLACES
from pipeline.findings.measured_days import MeasuredDays
from pipeline.findings.pattern_rows import findings_among
from pipeline.findings.stakes import Searches, results
from pipeline.models.landings import KEY, OUTCOME_COLUMNS, described, read_coded
from pipeline.models.samples import read_window
from pipeline.report.evidence import rows_in

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def measure_findings(job: Job) -> None:
    searches = _searches(job)
    measured = _measured_days(job, searches)
    rows, landings = results(measured, searches), measured.landings
    job.write("pattern_results", rows)
    has_both = all(landings.sample.counts)
    has_few = sum(row["status"] in ("new", "holding") for row in rows) < 3
    scored = job.files("predictions") if "predictions" in job.inputs else []
    job.write_json(
        "findings.json",
        {
            "goal": job.goal,
            "basis": _basis(measured, max(searches)) if len(landings) else None,
            "groups": list(largest_groups(landings)) if has_both and has_few else [],
            "segmentation": segmentation(landings, _scores(landings, *scored)) if scored else None,
        },
    )


def _searches(job: Job) -> Searches:
    """Those before this day. While they have found nothing, the day's own."""
    found = {
        day: findings_among(rows_in(job.files("patterns", [day]))) for day in job.days("patterns")
    }
    today = {job.day: found.pop(job.day, {})}
    return found if any(found.values()) else today


def _measured_days(job: Job, searches: Searches) -> MeasuredDays:
    items = (item for found in searches.values() for one in found for item in one.items)
    attributes = {*map(attribute_of, items), *PLACES, *GROUPS_PER_ATTRIBUTE}
    columns = {*OUTCOME_COLUMNS, "address_id", "key", "population"}
    columns |= {PREFIX + name for name in attributes}

    def read(day: date) -> pa.Table:
        [file] = job.files("reservoirs", [day])
        return without_ignored(read_coded(file, columns), job.settings)

    days, is_provisional = job.days("reservoirs"), job.facts["is_provisional"]
    settled_before = EPOCH + timedelta(microseconds=job.facts["settled_before"])
    return MeasuredDays(
        job.goal,
        # The day before tells which part of a day a provisional one is.
        read_window(days, read, 1 + is_provisional),
        job.facts["reservoir_size"],
        stored_days=days,
        settled_before=settled_before if is_provisional else None,
    )


def _basis(measured: MeasuredDays, found_on: date) -> dict[str, Any]:
    sample = measured.landings.sample
    return {
        "first_day": str(measured.days[0]),
        "last_day": str(measured.days[-1]),
        "landings": round(sum(sample.population)),
        "click_rate": sample.rate,
        "sampled_share": len(sample.rows) / sum(sample.population),
        "found_on": str(found_on),
    }


def _scores(landings: Landings, predictions: Path) -> np.ndarray:
    scores = read_coded(predictions, {KEY, "probability"})
    return described(landings.sample.rows.select([KEY]), scores)["probability"].to_numpy()
