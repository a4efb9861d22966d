"""The rows of `patterns`: the thesis's features, and the findings that are fit to show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from pipeline.findings.landings import Landings, recent_days, without_ignored
from pipeline.findings.search import TARGETS, Finding, search
from pipeline.models.samples import Window
from pipeline.models.thesis import Encoded
from pipeline.settings import Settings

Row = dict[str, Any]
FIGURES = ("positives", "negatives", "rate", "lift", "lift_low", "lift_high", "information_gain")


def pattern_rows(history: Window, undersample: Encoded | None, settings: Settings) -> list[Row]:
    """A goal's rows of `patterns`. `undersample` is the thesis's, with its selected patterns."""
    first_day = history.last(settings.model.window_days).days[0]
    features = list(_features(undersample, first_day)) if undersample else []
    return _ranked(list(_findings(history, undersample, settings)), features)


def _findings(history: Window, undersample: Encoded | None, settings: Settings) -> Iterator[Row]:
    """Findings need no balance, so they use all the rows they can, and on a thin site more days."""
    chosen = settings.model
    window = recent_days(history, chosen.window_days)
    sizes = (chosen.sample_size, chosen.sample_size)
    is_busy = len(window.days) <= chosen.window_days
    if is_busy and undersample and undersample.sample.counts == sizes:
        sample = undersample.sample
    else:
        sample = window.sample(*sizes, chosen.decay)
    landings = Landings(replace(sample, rows=without_ignored(sample.rows, settings)))
    shortened = map(undersample.vocabulary.spell, undersample.candidates) if undersample else ()
    for finding in search(landings, settings, shortened):
        yield _row(landings, finding, window.days[0]) | {"is_finding": True, "coverage": None}


def _features(undersample: Encoded, first_day: date) -> Iterator[Row]:
    landings, by_size = Landings(undersample.sample), sorted(undersample.selections.items())
    coverages = {pattern: coverage for coverage, chosen in by_size[::-1] for pattern in chosen}
    for pattern, coverage in coverages.items():
        feature = Finding(tuple(undersample.vocabulary.spell(pattern)), 1)
        yield _row(landings, feature, first_day) | {"is_finding": False, "coverage": coverage}


def _row(landings: Landings, pattern: Finding, first_day: date) -> Row:
    members, is_positive = landings.matching(pattern.items), pattern.sign > 0
    statistics, rate = landings.statistics(members, pattern.sign), landings.sample.rate
    return {
        "target": TARGETS[pattern.sign],
        "items": list(pattern.items),
        "first_day": first_day,
        "landings": round(landings.count(members)),
        "addresses": len(landings.counts_by_address(members & (landings.reached == is_positive))),
        "base_rate": rate if is_positive else 1 - rate,
    } | {name: getattr(statistics, name) for name in FIGURES}


def _ranked(findings: Sequence[Mapping[str, Any]], features: Sequence[Row]) -> list[Row]:
    """One row for each pattern. A feature that is also a finding has the finding's figures."""
    rows = {(row["target"], *row["items"]): dict(row) for row in findings}
    for row in features:
        rows.setdefault((row["target"], *row["items"]), row)["coverage"] = row["coverage"]
    ordered = sorted(
        rows.values(), key=lambda row: (not row["is_finding"], -row["information_gain"])
    )
    return [
        row | {"rank": rank}
        for target in TARGETS.values()
        for rank, row in enumerate((row for row in ordered if row["target"] == target), 1)
    ]


def findings_among(rows: Sequence[Row]) -> dict[Finding, float]:
    """Those of a day's rows of `patterns`, each with its lift in reaching the goal."""
    found = {}
    for row in (row for row in rows if row["is_finding"]):
        if row["target"] == TARGETS[1]:
            found[Finding(tuple(row["items"]), 1)] = row["lift"]
        else:
            found[Finding(tuple(row["items"]), -1)] = (1 - row["rate"]) / (1 - row["base_rate"])
    return found
