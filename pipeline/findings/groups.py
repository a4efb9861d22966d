"""Plain groups, which need no search: the largest ones, and each host or entry page."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit

from pipeline.findings.landings import Landings
from pipeline.models.metrics import Evaluation
from pipeline.patterns.statistics import Z_95

Row = dict[str, Any]

GROUPS_PER_ATTRIBUTE = {"channel": 3, "device": 2, "earlier_visits": 2, "entry_page": 3}
MOSTLY = 0.5
MOST_SEGMENTS = 4
SMALLEST_SEGMENT = 0.05
FEWEST_OF_AN_OUTCOME = 10


def largest_groups(landings: Landings) -> Iterator[Row]:
    """Something to go by while few findings stand out."""
    for attribute, limit in GROUPS_PER_ATTRIBUTE.items():
        for item in landings.commonest(attribute, limit):
            members = landings.matching([item])
            if members.all() or landings.rests_on_a_handful(members):
                continue
            low, high = _rate_interval(landings, members)
            yield {
                "item": item,
                "landings": round(landings.count(members)),
                "click_rate": landings.rate(members),
                "click_rate_low": low,
                "click_rate_high": high,
            }


def _rate_interval(landings: Landings, members: np.ndarray) -> list[float]:
    """From that of the log odds, which sampling each class apart only shifts."""
    rate = landings.rate(members)
    effect = landings.design_effect(members * (landings.reached - rate))
    counts = np.bincount(landings.reached[members], minlength=2) / effect + 0.5
    misses, hits = counts * landings.class_weights[::-1]
    margin = Z_95 * np.sqrt((1 / counts).sum())
    low, high = expit(np.log(hits / misses) + np.array([-margin, margin])).tolist()
    return [min(low, rate), max(high, rate)]


def segmentation(landings: Landings, scores: np.ndarray) -> Row | None:
    """Where the host or the entry page explains most of the scores: what the model knows besides.

    Rows without a score have NaN.
    """
    is_scored = ~np.isnan(scores)
    for attribute in ("host", "entry_page"):
        codes = landings.column(attribute)[1][is_scored]
        share = _explained_share(codes, scores[is_scored], landings.weights[is_scored])
        if share > MOSTLY and (segments := list(_segments(landings, attribute, scores))):
            return {"attribute": attribute, "explained_share": share, "segments": segments}
    return None


def _explained_share(codes: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> float:
    sizes = np.bincount(codes, weights)
    if not 1 < (groups := np.count_nonzero(sizes)) < len(scores) or not np.ptp(scores):
        return 0.0
    means = np.bincount(codes, weights * scores)[codes] / sizes[codes]
    # Degrees of freedom keep many small groups from explaining everything by their number alone.
    within = weights @ np.square(scores - means) / (len(scores) - groups)
    total = weights @ np.square(scores - np.average(scores, weights=weights)) / (len(scores) - 1)
    return round(float(1 - within / total), 6)


def _segments(landings: Landings, attribute: str, scores: np.ndarray) -> Iterator[Row]:
    """The largest, and with the value None all others together."""
    others = ~np.isnan(scores)
    least = SMALLEST_SEGMENT * landings.count(others)
    for item in [*landings.commonest(attribute, MOST_SEGMENTS), None]:
        members = others & landings.matching([item] if item else [])
        if landings.count(members) < least or landings.rests_on_a_handful(members):
            continue
        others &= ~members
        reached, ranking = landings.reached[members], None
        if np.bincount(reached, minlength=2).min() >= FEWEST_OF_AN_OUTCOME:
            judged = Evaluation({"": scores[members]}, reached, landings.visitors[members])
            ranking = judged.auc("")
        yield {
            "value": item and item.partition("=")[2],
            "landings": round(landings.count(members)),
            "click_rate": landings.rate(members),
            "ranking": ranking,
        }
