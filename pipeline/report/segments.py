"""Where the host or the entry page explains most of who clicks: a look inside each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from pipeline.patterns.mining import Miner
from pipeline.report.patterns import PatternResult, Trial
from pipeline.report.ranking import Ranking, judged
from pipeline.report.scored import ScoredLandings
from pipeline.report.summary import Finding
from pipeline.settings import Settings

ATTRIBUTES = ("host", "entry_page")
MOST = 0.5
MOST_SEGMENTS = 4
SMALLEST_SHARE = 0.05
FEWEST_LANDINGS = 30
PATTERNS_PER_TARGET = 2


@dataclass(frozen=True)
class Segment:
    value: str | None
    """None for all the smaller ones together."""
    landings: int
    click_rate: float
    ranking: Ranking | None
    patterns: list[PatternResult]


@dataclass(frozen=True)
class Segmentation:
    attribute: str
    explained_share: float
    """The part of the variance of the champion's scores that lies between the values."""
    segments: list[Segment]


def segmentation(
    trial: Trial, searched: Callable[[], ScoredLandings], settings: Settings
) -> Segmentation | None:
    """`searched` gives the landings in which to look for each segment's own patterns."""
    shares = {attribute: _explained_share(trial.rows, attribute) for attribute in ATTRIBUTES}
    attribute = next((name for name, share in shares.items() if share > MOST), None)
    if attribute is None:
        return None
    segments = _segments(trial, attribute, searched(), settings)
    return Segmentation(attribute, shares[attribute], list(segments))


def _explained_share(rows: ScoredLandings, attribute: str) -> float:
    is_scored = ~np.isnan(rows.probability)
    scores, codes = rows.probability[is_scored], rows.column(attribute).codes[is_scored]
    sizes = np.bincount(codes)
    groups = np.count_nonzero(sizes)
    if not 1 < groups < len(scores) or not np.ptp(scores):
        return 0.0
    means = np.bincount(codes, scores) / np.maximum(sizes, 1)
    # Degrees of freedom keep many small groups from explaining everything by their number alone.
    within = np.square(scores - means[codes]).sum() / (len(scores) - groups)
    return round(float(1 - within / scores.var(ddof=1)), 6)


def _segments(
    trial: Trial, attribute: str, searched: ScoredLandings, settings: Settings
) -> Iterator[Segment]:
    today = trial.today
    found_on = today.day if searched is trial.rows else today.day - timedelta(days=1)
    least = max(FEWEST_LANDINGS, SMALLEST_SHARE * len(trial.rows))

    def segment(value: str | None, rows: ScoredLandings, found: list[PatternResult]) -> Segment:
        # They are searched afresh for each report, so none is newer than another.
        patterns = [replace(one, status="holding") if one.status == "new" else one for one in found]
        size = round(len(rows) * today.scale)
        return Segment(
            value,
            size,
            float(rows.clicked.mean()),
            judged(rows.probability, rows.clicked, rows.visitors)[0],
            patterns,
        )

    others = np.ones(len(trial.rows), bool)
    for item in trial.rows.commonest(attribute, MOST_SEGMENTS):
        if (members := trial.rows.matching([item])).sum() >= least:
            others &= ~members
            rows = trial.rows.where(members)
            findings = list(_search(searched.where(searched.matching([item])), settings))
            results = Trial(rows, today, (item,)).results({found_on: findings})
            yield segment(item.partition("=")[2], rows, results)
    if others.sum() >= least:
        yield segment(None, trial.rows.where(others), [])


def _search(rows: ScoredLandings, settings: Settings) -> Iterator[Finding]:
    if not rows.has_both_outcomes:
        return
    names: list[str] = []
    columns = []
    for attribute in rows.grouping_attributes(settings):
        values, codes = rows.column(attribute)
        columns.append(np.where(codes < len(values), codes + len(names), -1))
        names += [f"{attribute}={value}" for value in values]
    for target, labels in (("clickers", rows.clicked), ("leavers", ~rows.clicked)):
        miner = Miner(np.column_stack(columns), labels, max_length=2)
        for found in miner.findings(miner.beam(), coverage=1)[:PATTERNS_PER_TARGET]:
            items = [names[item] for item in found.items]
            lift = rows.clicked[rows.matching(items)].mean() / rows.clicked.mean()
            yield Finding(target, tuple(items), float(lift))
