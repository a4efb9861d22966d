"""A day's training: the thesis's models, the patterns to show, and the champion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import pyarrow as pa

from pipeline.models.champion import ROWS_PER_CLASS, train_champion
from pipeline.models.findings import TARGETS, PatternTable, ranked
from pipeline.models.model import DayModels, Findings, Model
from pipeline.models.samples import Window
from pipeline.models.thesis import Encoded
from pipeline.models.vocabulary import Vocabulary
from pipeline.settings import Settings

THESIS_MODELS = ("nb_original", "nb_augmented", "nb_pattern_only")
FINDING_ROWS_PER_CLASS = 1000
ONE_CLASS = "The window needs landings both with and without a click."


@dataclass(frozen=True)
class Training:
    learned: DayModels
    patterns: list[dict[str, Any]]
    models: list[dict[str, Any]]


def read_window(days: Sequence[date], read: Callable[[date], pa.Table], least_days: int) -> Window:
    """The last of these days, and only as many before them as the champion has room for."""
    reservoirs: dict[date, pa.Table] = {}
    clicks = leaves = 0
    for day in reversed(days):
        reservoirs[day] = read(day)
        latest = Window({day: reservoirs[day]})
        clicks, leaves = clicks + latest.clicks, leaves + latest.leaves
        if len(reservoirs) >= least_days and min(clicks, leaves) >= ROWS_PER_CLASS:
            break
    return Window(dict(reversed(reservoirs.items())))


def train_day(history: Window, settings: Settings) -> Training:
    chosen = settings.model
    window = history.last(chosen.window_days)
    models: dict[str, Model] = {}
    if window.has_both_classes:
        sample = window.undersample(chosen.sample_size, chosen.balance_ratio, chosen.decay)
        encoded = Encoded(sample, settings)
        models |= encoded.models()
        features = list(PatternTable(encoded, window.days[0]).features())
        state: tuple[int, str, str | None] = (len(sample.rows), "trained", None)
    else:
        encoded, features, state = None, [], (0, "none", ONE_CLASS)
    summary = [_summary(name, window, *state) for name in THESIS_MODELS]

    champion = train_champion(history, settings)
    status = "base_rate" if champion.shortage else "trained"
    if history.clicks or history.leaves:
        models["champion"] = champion.model
    else:
        status = "none"
    summary.append(_summary("champion", history, champion.training_rows, status, champion.shortage))

    findings, found = _findings(history, settings, encoded)
    learned = DayModels(history.days[-1], models, champion.shortage, findings)
    return Training(learned, ranked(found, features), summary)


def _findings(
    history: Window, settings: Settings, encoded: Encoded | None
) -> tuple[Findings, list[dict[str, Any]]]:
    """Findings need no balance, so they use all the rows they can, and on a thin site more days."""
    chosen = settings.model
    smaller_class = history.populations[::-1].cumsum(axis=0).min(axis=1)
    days = max(chosen.window_days, 1 + int((smaller_class < FINDING_ROWS_PER_CLASS).sum()))
    if not (window := history.last(days)).has_both_classes:
        return Findings(Vocabulary([]), dict.fromkeys(TARGETS, ())), []
    sizes = (chosen.sample_size, chosen.sample_size)
    if encoded is None or encoded.sample.counts != sizes or days > chosen.window_days:
        encoded = Encoded(window.sample(*sizes, chosen.decay), settings)
    table = PatternTable(encoded, window.days[0])
    found = {target: table.findings(target) for target in TARGETS}
    patterns = {target: list(rows) for target, rows in found.items()}
    rows = [row for of_target in found.values() for row in of_target.values()]
    return Findings(encoded.vocabulary, patterns), rows


def _summary(name: str, window: Window, rows: int, status: str, note: str | None) -> dict[str, Any]:
    return {
        "model": name,
        "status": status,
        "note": note,
        "first_day": window.days[0],
        "clicks": window.clicks,
        "leaves": window.leaves,
        "training_rows": rows,
    }
