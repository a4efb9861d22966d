"""The thesis's online study, §5.5: each day is scored by what was learned up to the day before."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from statistics import fmean, stdev
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.attributes.names import HISTORY
from pipeline.models import champion
from pipeline.models.extensions import DecayedPatterns, UpdatedBayes, balanced_ensemble
from pipeline.models.metrics import ScoreCounts, labelled_evaluation
from pipeline.models.model import Model
from pipeline.models.samples import Sample, Window, merge_shards, read_window, reservoir
from pipeline.models.thesis import Encoded
from pipeline.models.training import TrainingData
from pipeline.patterns.statistics import Z_95
from pipeline.settings import Settings
from pipeline.settings.model import LONGEST_WINDOW_DAYS, USUAL_WINDOW_DAYS

RATIOS = (0.3, 0.6)
DECAY = 0.8
ENSEMBLE_MEMBERS, ENSEMBLE_RATIO = 5, 1.0
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Method:
    members: Sequence[Model]
    threshold: float
    rival: str | None
    """The method that differs from this one in one thing only."""

    def probabilities(self, landings: pa.Table) -> np.ndarray:
        return np.mean([model.probabilities(landings) for model in self.members], axis=0)


class Learners:
    """Every method, as it stands after each day. One short of data keeps its last model."""

    def __init__(self, settings: Settings, windows: Sequence[int]) -> None:
        self._settings, self._windows = settings, sorted(set(windows))
        self._size = settings.model.sample_size
        self._longest = f"{self._windows[-1]}d_augmented"
        self._reservoirs: dict[date, pa.Table] = {}
        self._landmark: list[pa.Table] = []
        self._decayed = DecayedPatterns(settings.model.pattern_count, DECAY)
        self._updated = UpdatedBayes(settings)
        self.methods: dict[str, Method] = {}

    def learn(self, day: date, landings: pa.Table) -> None:
        today = reservoir(landings, math.ceil(self._size / min(RATIOS)), self._settings.seed)
        self._reservoirs[day] = today
        span = max(LONGEST_WINDOW_DAYS, *self._windows)
        kept = [one for one in self._reservoirs if (day - one).days < span]
        self._reservoirs = {one: self._reservoirs[one] for one in kept}
        if len(kept) > self._windows[-1]:
            # Only the sliding windows need the spare leaves.
            past = kept[-self._windows[-1] - 1]
            self._reservoirs[past] = merge_shards([self._reservoirs[past]], self._size)
        self._landmark = [merge_shards([*self._landmark, today], self._size)]
        history = Window(self._reservoirs)
        for days in self._windows:
            if (window := history.last(days)).has_both_classes:
                self._sliding(days, Encoded(window.undersample(self._size), self._settings))
        if (window := history.last(self._windows[-1])).has_both_classes:
            self._resampled(window)
        if (usual := history.last(USUAL_WINDOW_DAYS)).has_both_classes:
            self._augmented("damped_window", usual.undersample(self._size, decay=DECAY))
            self._augmented(
                "landmark_window", Window({day: self._landmark[0]}).undersample(self._size)
            )
            self._champions(read_window(kept, self._reservoirs.__getitem__, self._windows[-1]))
        if (newest := history.last(1)).has_both_classes:
            self._update(newest.undersample(self._size))

    def _sliding(self, days: int, encoded: Encoded) -> None:
        original, threshold = encoded.naive_bayes(), encoded.sample.threshold
        self.methods.setdefault("baseline", Method([original], threshold, None))
        self.methods[rival := f"{days}d_original"] = Method([original], threshold, "baseline")
        self.methods[f"{days}d_augmented"] = Method([encoded.augmented()], threshold, rival)

    def _resampled(self, window: Window) -> None:
        settings = self._settings
        for ratio in RATIOS:
            self._augmented(f"balance_ratio_{ratio}", window.undersample(self._size, ratio))
        sample = window.undersample(self._size)
        encoded = Encoded(sample, settings, settings.seed + window.days[-1].toordinal())
        model = self._decayed.update(encoded, settings.model.augmented_coverage)
        self.methods["decayed_patterns"] = Method([model], sample.threshold, self._longest)
        pool = window.sample(sample.counts[0], math.ceil(self._size / min(RATIOS)))
        members = balanced_ensemble(pool, settings, ENSEMBLE_MEMBERS, ENSEMBLE_RATIO)
        self.methods["ensemble"] = Method(members, sample.threshold, self._longest)

    def _augmented(self, name: str, sample: Sample) -> None:
        model = Encoded(sample, self._settings).augmented()
        self.methods[name] = Method([model], sample.threshold, self._longest)

    def _update(self, sample: Sample) -> None:
        found = Encoded(sample, self._settings).augmented()
        model = self._updated.update(sample, [found.vocabulary.spell(p) for p in found.patterns])
        self.methods["updated_model"] = Method([model], model.rate, self._longest)

    def _champions(self, history: Window) -> None:
        for name, unseen, rival in (
            ("champion_without_history", HISTORY, self._longest),
            ("champion", (), "champion_without_history"),
        ):
            if model := champion.train(TrainingData(history, self._settings), unseen).model:
                self.methods[name] = Method([model], model.rate, rival)


def online_study(
    days: Iterable[tuple[date, pa.Table]], settings: Settings, windows: Sequence[int]
) -> dict[str, Rows]:
    learners = Learners(settings, windows)
    daily: dict[str, Rows] = defaultdict(list)
    scored: dict[str, list[tuple[np.ndarray, ...]]] = defaultdict(list)
    yesterday = None
    for day, landings in days:
        if yesterday:
            learners.learn(*yesterday)
        methods = learners.methods
        evaluation = labelled_evaluation(
            landings, {name: one.probabilities(landings) for name, one in methods.items()}
        )
        for name, method in methods.items():
            row = {"day": str(day), "method": name} | evaluation.metrics(name, method.threshold)
            if method.rival in methods:
                row |= evaluation.difference(name, str(method.rival)) or {}
            daily[name].append(row)
            scored[name].append(evaluation.counts[name].rows)
        yesterday = day, landings
    return {
        "methods": [
            {"method": name, "group": _group(name), "rival": learners.methods[name].rival}
            | _summary(rows, ScoreCounts(*map(np.concatenate, zip(*scored[name], strict=True))))
            for name, rows in daily.items()
        ],
        "daily": [row for rows in daily.values() for row in rows],
    }


def _group(method: str) -> str:
    if method == "baseline" or method[0].isdigit():
        return "thesis"
    return "champion" if method.startswith("champion") else "extension"


def _summary(rows: Rows, pooled: ScoreCounts) -> dict[str, Any]:
    judged = [row for row in rows if row["auc"] is not None]
    summary: dict[str, Any] = {"days": len(judged), "pooled_auc": pooled.auc if judged else None}
    for measure in ("auc", "weighted_f", "trivial_weighted_f", "log_loss"):
        values = [row[measure] for row in judged]
        summary[measure] = fmean(values) if values else None
        summary[f"{measure}_deviation"] = stdev(values) if len(values) > 1 else None
    return summary | _mean_difference([row for row in judged if "auc_difference" in row])


def _mean_difference(rows: Rows) -> dict[str, float | None]:
    """The error is the larger of two: that between the days, and that within them."""
    gains = [row["auc_difference"] for row in rows]
    errors = [row["standard_error"] for row in rows]
    estimates = [stdev(gains) / math.sqrt(len(gains))] if len(gains) > 1 else []
    if errors and None not in errors:
        estimates.append(math.hypot(*errors) / len(errors))
    gain = fmean(gains) if gains else None
    reach = Z_95 * max(estimates) if estimates else None
    ends = (None, None) if gain is None or reach is None else (gain - reach, gain + reach)
    return {"auc_difference": gain, "difference_low": ends[0], "difference_high": ends[1]}
