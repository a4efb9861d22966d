"""Each goal's models on real sites beside a tuned LightGBM, by rolling origin.

python -m benchmarks.click DATA_DIR [--peers PYTHON] [--only SITE] [--keep DIR]
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.metrics import log_loss, roc_auc_score

from pipeline.engine.planner import Planner
from pipeline.ingest.intake import ingest
from pipeline.models.landings import among, joined, read_coded
from pipeline.models.names import STORED
from pipeline.models.samples import as_text, class_weights
from pipeline.models.stored import DayModels
from pipeline.models.visit_model import MOST_MARKS
from pipeline.models.visit_samples import telling_marks, with_marks
from pipeline.runs.opening import open_project
from pipeline.runs.running import run_steps
from pipeline.steps.registry import plan

SHOP = '[[sources]]\npaths = ["DATA/shop/events/*"]\n'
SITES = {
    "shop": SHOP
    + '[goals.basket]\nevent = ["add_to_cart"]\n[goals.purchase]\nevent = ["purchase"]',
    "shop-home": SHOP + '[goal]\nlanding = ["/"]',
    "blog": '[[sources]]\npaths = ["DATA/blog/access.log.gz"]',
}
COLUMNS = (
    "Cases",
    "Reached",
    "AUC",
    "LightGBM",
    "Lead",
    "Log loss",
    "LightGBM",
    "Expected / actual",
)
DEPTH = 3
RESAMPLES = 300


class Goal:
    """A goal's stored days. Those on which it was tracked have a reservoir with rows."""

    def __init__(self, planner: Planner, name: str) -> None:
        self._planner, self._name = planner, name
        self.days = [day for day in planner.calendar.days if len(self._read("reservoirs", day))]

    def landings(self) -> pd.DataFrame:
        """Every labelled landing, with the probability that the daily job gave it."""
        tables = []
        for day in self.days:
            rows = joined(self._read("outcomes", day), self._read("landings", day, goal=""))
            for name in ("goal_history", "predictions"):
                rows = joined(rows, self._read(name, day))
            tables.append(as_text(rows.filter(rows["reached"].is_valid())))
        return _frame(tables).assign(weight=1.0)

    def visits(self) -> pd.DataFrame:
        """The sampled visits at their third page, scored by the visit model of the day before."""
        tables, model = [], None
        files = {day: self._file("visit_moments", day) for day in self.days}
        moments = {day: pq.ParquetFile(file).read() for day, file in files.items()}
        # Chosen with the labels of all days, which can only help the rival.
        every = pa.concat_tables(
            joined(moments[day], self._read("outcomes", day)) for day in moments
        ).combine_chunks()
        marks = telling_marks(every, every["reached"].to_numpy(), MOST_MARKS)
        for day in self._planner.calendar.days:
            if day in moments:
                visits = among(self._read("reservoirs", day), moments[day])
                visits = visits.append_column("weight", pa.array(class_weights(visits)))
                deep = moments[day].filter(pa.compute.equal(moments[day]["depth"], DEPTH))
                rows = joined(with_marks(deep, marks), visits).append_column(
                    "day", [[day] * len(deep)]
                )
                if model:
                    used = (attribute.name for attribute in model.vocabulary.attributes)
                    scores = model.probabilities(joined(with_marks(deep, used), visits))
                    rows = rows.append_column("probability", [scores])
                tables += [as_text(rows)] if len(rows) else []
            stored = json.loads(self._file(STORED, day).read_bytes())
            model = DayModels.from_json(stored).models.get("visit")
        return _frame(tables) if tables else pd.DataFrame()

    def _file(self, name: str, day: date, goal: str | None = None) -> Path:
        return self._planner.stored_files(name, day, self._name if goal is None else goal)[0]

    def _read(self, name: str, day: date, goal: str | None = None) -> pa.Table:
        return read_coded(self._file(name, day, goal))


def _frame(tables: list[pa.Table]) -> pd.DataFrame:
    return pa.concat_tables(tables, promote_options="default").to_pandas()


def compared(cases: pd.DataFrame, python: str | None) -> list[str]:
    """By scikit-learn, on the cases that both have scored. Without `python` there is no rival."""
    if python:
        with tempfile.TemporaryDirectory() as scratch:
            source, output = Path(scratch, "cases.parquet"), Path(scratch, "rival.parquet")
            cases.to_parquet(source)
            subprocess.run([python, "-m", "benchmarks.click_peer", source, output], check=True)
            cases = cases.merge(pd.read_parquet(output), on="session_id")
    cases = cases.dropna(subset="probability")
    labels, weights = cases["reached"].astype(bool), cases["weight"]
    aucs, losses = (
        [
            f"{measure(labels, cases[name], sample_weight=weights):.4f}" if name in cases else ""
            for name in ("probability", "rival")
        ]
        for measure in (roc_auc_score, log_loss)
    )
    ratio = weights @ cases["probability"] / (weights @ labels)
    sizes = (f"{size:,.0f}" for size in (weights.sum(), weights @ labels))
    return [*sizes, *aucs, lead(cases) if python else "", *losses, f"{ratio:.3f}"]


def lead(cases: pd.DataFrame) -> str:
    """Ours in pooled AUC, with a 95% interval from resampling whole days."""
    labels, weights = cases["reached"].to_numpy(bool), cases["weight"].to_numpy()
    days = pd.factorize(cases["day"])[0]
    random, count = np.random.default_rng(0), days.max() + 1
    draws = [np.ones(count), *random.multinomial(count, np.ones(count) / count, RESAMPLES)]
    positives, negatives = (np.bincount(days, weights * side, count) for side in (labels, ~labels))
    # wins[a, b]: how much more often a positive of day a outranks a negative of day b, by ours.
    wins = np.zeros((count, count))
    for sign, model in ((1, "probability"), (-1, "rival")):
        scores = cases[model].to_numpy()
        for day in range(count):
            others = np.sort(scores[~labels & (days == day)])
            below = sum(np.searchsorted(others, scores[labels], side) for side in ("left", "right"))
            share = below / 2 / max(1, len(others))
            wins[:, day] += (
                sign * negatives[day] * np.bincount(days[labels], share * weights[labels], count)
            )
    leads = [one @ wins @ one / (one @ positives) / (one @ negatives) for one in draws]
    low, high = np.quantile(leads[1:], [0.025, 0.975])
    return f"{leads[0]:+.3f} ({low:+.3f} to {high:+.3f})"


def site_rows(site: str, folder: Path, options: argparse.Namespace) -> Iterator[list[str]]:
    folder.mkdir(exist_ok=True)
    settings = SITES[site].replace("DATA", options.data.resolve().as_posix())
    (folder / "clicksift.toml").write_text(settings, encoding="utf-8")
    project = open_project(folder)
    ingest(project)
    run_steps(project, stages=["warehouse", "model"])
    for name in project.settings.goal_names:
        goal = Goal(plan(project), name)
        yield [f"{site}, {name}", *compared(goal.landings(), options.peers)]
        if name != "click" and "probability" in (visits := goal.visits()):
            yield [f"{site}, {name} at page {DEPTH}", *compared(visits, options.peers)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds shop/ and blog/")
    parser.add_argument("--peers", help="a Python with lightgbm, pandas and pyarrow")
    parser.add_argument("--only", choices=SITES, action="append", help="default: all")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the projects here")
    options = parser.parse_args()
    print("| Goal |", " | ".join(COLUMNS), "|\n|---" + "|--:" * len(COLUMNS) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for site in options.only or SITES:
            for row in site_rows(site, (options.keep or Path(scratch)) / site, options):
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
