"""The click models on real sites beside LightGBM, and their speed on large days.

python -m benchmarks.click DATA_DIR [--peers PYTHON] [--only SITE] [--large LOG_DIR]
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection
from sklearn.metrics import log_loss, roc_auc_score

from pipeline.engine.building import open_builder
from pipeline.engine.step import Task
from pipeline.ingest.intake import ingest
from pipeline.runs.opening import connect
from pipeline.steps.models import EVALUATION
from pipeline.steps.registry import STEPS, plan
from pipeline.warehouse.project import Project

Row = tuple[str, ...]
SHOP = """
[[sources]]
paths = ["DATA/shop/pageviews.csv.gz"]
columns = { time = "ts_us", visitor = "user", url = "page_location", referrer = "page_referrer" }
attributes = ["device", "os", "browser", "language", "country", "first_source", "first_medium"]
"""
SITES = {
    "shop": SHOP + '[goal]\nlanding = ["/"]',
    "blog": '[[sources]]\npaths = ["DATA/blog/access.log.gz"]',
    "shop-any-page": SHOP,
    "shop-basket": SHOP + '[goal]\nreach = ["/basket.html"]',
}
PEER_WINDOWS = (5, 28)
RESAMPLES = 300


def build(folder: Path, settings: str) -> dict[str, float]:
    """Build up to the click models. Returns each step's CPU seconds on the last day."""
    (folder / "clicksift.toml").write_text(settings, encoding="utf-8")
    project, seconds = Project(folder), {}
    ingest(project)
    planner = plan(project)
    with open_builder(project) as builder:
        for step in STEPS[: STEPS.index(EVALUATION) + 1]:
            for day in planner.calendar.days:
                start = time.process_time()
                builder.build(planner, Task(step.name, day))
                seconds[step.name] = time.process_time() - start
    return seconds


def peer_scores(
    database: DuckDBPyConnection, python: str, folder: Path, window: int
) -> tuple[pd.DataFrame, list[float]]:
    source, output = folder / "landings.parquet", folder / "peer.parquet"
    database.table("landings").filter("clicked is not null").to_parquet(str(source))
    call = [python, "-m", "benchmarks.click_peer", str(source), str(window), str(output)]
    seconds = [float(word) for word in subprocess.check_output(call).split()[-2:]]
    return pd.read_parquet(output), seconds


def scored(database: DuckDBPyConnection) -> pd.DataFrame:
    return database.sql(
        "select day, session_id, visitor_id, clicked, probability as champion "
        "from landings join predictions using (day, session_id) where clicked is not null"
    ).df()


def figures(landings: pd.DataFrame, model: str) -> Row:
    """By scikit-learn, so that the champion is not judged by its own code."""
    labels, scores = landings["clicked"].astype(bool), landings[model]
    days = (rows for _, rows in landings.groupby("day") if rows["clicked"].nunique() == 2)
    daily = [roc_auc_score(rows["clicked"].astype(bool), rows[model]) for rows in days]
    measures = np.mean(daily), roc_auc_score(labels, scores), log_loss(labels, scores)
    return (*(f"{value:.4f}" for value in measures), f"{scores.mean() / labels.mean():.3f}")


def lead(landings: pd.DataFrame, rival: str) -> str:
    """The champion's lead in pooled AUC, with a 95% interval from resampling whole days."""
    labels, days = landings["clicked"].astype(bool), pd.factorize(landings["day"])[0]
    random, count = np.random.default_rng(0), days.max() + 1
    weights = [np.ones(count), *random.multinomial(count, np.ones(count) / count, RESAMPLES)]
    # wins[a, b]: how often a click of day a outranks a leave of day b, by ours less by the rival.
    wins = np.zeros((count, count))
    for sign, model in ((1, "champion"), (-1, rival)):
        scores = landings[model].to_numpy()
        for day in range(count):
            leaves = np.sort(scores[~labels & (days == day)])
            below = sum(np.searchsorted(leaves, scores[labels], side) for side in ("left", "right"))
            wins[:, day] += sign * np.bincount(days[labels], below / 2, count)
    clicks, leaves = (np.bincount(days[side], minlength=count) for side in (labels, ~labels))
    leads = [one @ wins @ one / (one @ clicks) / (one @ leaves) for one in weights]
    low, high = np.quantile(leads[1:], [0.025, 0.975])
    return f"{leads[0]:+.3f} ({low:+.3f} to {high:+.3f})"


def accuracy(site: str, options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    build(folder, SITES[site].replace("DATA", options.data.resolve().as_posix()))
    with connect(folder) as database:
        landings = scored(database)
        title = f"{site}: {len(landings):,} landings, {landings['clicked'].mean():.1%} click"
        yield title, "Mean AUC", "Pooled AUC", "Log loss", "Predicted / actual", "Champion's lead"
        for model, auc, loss, ratio in database.sql(
            "select model, avg(auc), sum(log_loss * landings) / sum(landings), "
            "sum(mean_probability * landings) / sum(clicks) from metrics "
            "where model != 'champion' group by model order by 2"
        ).fetchall():
            yield f"`{model}`", f"{auc:.4f}", "", f"{loss:.4f}", f"{ratio:.3f}", ""
        for window in PEER_WINDOWS if options.peers else ():
            scores, _ = peer_scores(database, options.peers, folder, window)
            both = landings.merge(scores, on="session_id")
            yield (
                f"LightGBM, {window} days",
                *figures(both, "probability"),
                lead(both, "probability"),
            )
    yield "`champion`", *figures(landings, "champion"), ""


def speed(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    seconds = build(folder, f'[[sources]]\npaths = ["{options.large.resolve().as_posix()}/*"]')
    with connect(folder) as database:
        landings = scored(database)
        last = int((landings["day"] == landings["day"].max()).sum())
        yield f"CPU seconds, {last:,} landings a day", "Attributes", "Train", "Score", "Mean AUC"
        ours = (f"{seconds[step]:.2f}" for step in ("landings", "train_models", "evaluate_models"))
        yield (
            "Clicksift: all models, patterns, metrics, checks",
            *ours,
            figures(landings, "champion")[0],
        )
        if options.peers:
            scores, theirs = peer_scores(database, options.peers, folder, PEER_WINDOWS[0])
            auc = figures(landings.merge(scores, on="session_id"), "probability")[0]
            yield "LightGBM: one model", "", *(f"{value:.2f}" for value in theirs), auc


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds shop/ and blog/")
    parser.add_argument("--peers", metavar="PYTHON", help="a Python with lightgbm and pandas")
    parser.add_argument("--only", choices=SITES, action="append", help="default: shop and blog")
    parser.add_argument("--large", type=Path, metavar="LOG_DIR", help="time these logs instead")
    options = parser.parse_args()
    for site in [None] if options.large else options.only or ["shop", "blog"]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            rows = accuracy(site, options, folder) if site else speed(options, folder)
            for number, row in enumerate(rows):
                print("|", " | ".join(row), "|", flush=True)
                if not number:
                    print("|---" + "|--:" * (len(row) - 1) + "|")
        print()


if __name__ == "__main__":
    main()
