"""A day's training: the thesis's models, the patterns to show, and the champion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import pyarrow as pa

from pipeline.click.champion import ROWS_PER_CLASS, base_rate_model, shortage_of, train_champion
from pipeline.click.findings import TARGETS, PatternTable, ranked
from pipeline.click.model import DayModels, Findings, Model
from pipeline.click.samples import Window
from pipeline.click.thesis import Encoded
from pipeline.click.vocabulary import Vocabulary
from pipeline.settings import Settings

THESIS_MODELS = ("nb_original", "nb_augmented", "nb_pattern_only")
FINDING_ROWS_PER_CLASS = 1000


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
    features, encoded = [], None
    if window.clicks and window.leaves:
        sample = window.undersample(chosen.sample_size, chosen.balance_ratio, chosen.decay)
        encoded = Encoded(sample, settings)
        models |= encoded.models()
        features = list(PatternTable(encoded, window.days[0]).features())
    note = None if encoded else "The window needs landings both with and without a click."
    rows = len(encoded.sample.rows) if encoded else 0
    summary = [
        _summary(name, window, rows, "none" if note else "trained", note) for name in THESIS_MODELS
    ]

    status, rows = "none", 0
    if not (shortage := shortage_of(history)):
        sample = history.sample(ROWS_PER_CLASS, ROWS_PER_CLASS)
        models["champion"] = train_champion(history, sample, settings)
        status, rows = "trained", len(sample.rows)
    elif history.clicks or history.leaves:
        models["champion"], status = base_rate_model(history), "base_rate"
    summary.append(_summary("champion", history, rows, status, shortage))

    findings, found = _findings(history, settings, encoded)
    learned = DayModels(history.days[-1], models, shortage, findings)
    return Training(learned, ranked(found, features), summary)


def _findings(
    history: Window, settings: Settings, balanced: Encoded | None
) -> tuple[Findings, list[dict[str, Any]]]:
    """Findings use every landing that a reservoir holds, and on a thin site more days."""
    count, size = settings.model.window_days, settings.model.sample_size
    while (
        count < len(history.days)
        and history.populations[-count:].sum(axis=0).min() < FINDING_ROWS_PER_CLASS
    ):
        count += 1
    window = history.last(count)
    if not (window.clicks and window.leaves):
        return Findings(Vocabulary([]), {}), []
    is_full = (
        balanced and balanced.sample.counts == (size, size) and count == settings.model.window_days
    )
    encoded = (
        balanced
        if balanced and is_full
        else Encoded(window.sample(size, size, settings.model.decay), settings)
    )
    table = PatternTable(encoded, window.days[0])
    found = {target: table.findings(target) for target in TARGETS}
    patterns = {target: list(rows) for target, rows in found.items()}
    return Findings(encoded.vocabulary, patterns), [
        row for rows in found.values() for row in rows.values()
    ]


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
