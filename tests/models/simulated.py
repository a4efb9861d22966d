"""Simulated landings whose true click probabilities are known."""

from datetime import date, timedelta

import numpy as np
import pyarrow as pa
from sklearn.metrics import roc_auc_score

from pipeline.findings.pattern_rows import pattern_rows
from pipeline.models.model import probabilities_of
from pipeline.models.registry import MODELS
from pipeline.models.samples import Window, reservoir
from pipeline.models.stored import DayModels
from pipeline.models.thesis import undersample_of
from pipeline.models.training import TrainingData
from pipeline.settings import Settings

FIRST_DAY = date(2026, 3, 2)
SETTINGS = Settings.model_validate({"model": {"pattern_count": 200}})


def landings(count, log_odds, seed=0, addresses=None):
    """`log_odds` is a function of the attributes. The column `truth` has its probabilities."""
    random = np.random.default_rng(seed)
    attributes = {
        "device": random.choice(["phone", "desktop"], count),
        "referrer_kind": random.choice(["direct", "search", "social"], count),
        "day_phase": random.choice(["night", "morning", "afternoon", "evening"], count),
        "network": random.integers(0, 200, count).astype(str),
        "last_visit": random.choice(["clicked", "left"], count),
    }
    truth = 1 / (1 + np.exp(-np.broadcast_to(log_odds(**attributes), count)))
    ids = np.arange(count) + seed * 10**7
    return pa.table(
        {
            "session_id": ids,
            "visitor_id": ids,
            "address_id": addresses(**attributes) if addresses else ids,
            "reached": random.random(count) < truth,
            "truth": truth,
            "value": pa.nulls(count, pa.float64()),
        }
        | {f"a_{name}": values for name, values in attributes.items()}
    )


def numbered(days):
    return {FIRST_DAY + timedelta(days=number): day for number, day in enumerate(days)}


def window_of(*days, size=30_000):
    return Window(numbered(reservoir(day, size, seed=0) for day in days))


def trained(window):
    data = TrainingData(window, SETTINGS, undersample_of(window, SETTINGS))
    results = {name: train(data) for name, train in MODELS.items()}
    models = {name: one.model for name, one in results.items() if one.model}
    return DayModels(window.days[-1], models, results["champion"].shortage)


def champion_of(window):
    return MODELS["champion"](TrainingData(window, SETTINGS)).model


def patterns_of(window):
    return pattern_rows(window, undersample_of(window, SETTINGS), SETTINGS)


def probabilities(model, rows):
    return probabilities_of({"only": model}, rows)["only"]


def auc(model, rows):
    return roc_auc_score(rows["reached"].to_numpy(), probabilities(model, rows))


def by_device(device, **_):
    return -2 + 1.5 * (device == "phone")


def by_conjunction(device, referrer_kind, day_phase, last_visit, **_):
    planted = (device == "phone") & (referrer_kind == "social") & (day_phase == "evening")
    return -2.5 + 3 * planted + 0.8 * (last_visit == "clicked")


def by_nothing(**_):
    return -1.0
