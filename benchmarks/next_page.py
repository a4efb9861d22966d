"""Accuracy and speed of the next-page models.

    python -m benchmarks.next_page DATA_DIR [--nltk-visits N]

DATA_DIR/sequences holds msnbc-{train,heldout,test}.txt.gz and bms-products.txt.gz. The comparison
with NLTK runs where that is installed: `uv run --with nltk python -m benchmarks.next_page ...`.
"""

import argparse
import json
import math
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import numpy as np

from pipeline.next_page.counts import ORDER, count
from pipeline.next_page.files import read_visits
from pipeline.next_page.model import NextPageModel
from pipeline.next_page.ngram import fit_shares, ngram_model
from pipeline.next_page.scoring import Cases, score_contexts
from pipeline.next_page.tree import Tree
from pipeline.next_page.visits import EDGE, FIRST_PAGE, Visits

ROLES = ("train", "heldout", "test")
Lists = list[list[str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--nltk-visits", type=int, default=40_000, help="visits to train both on")
    arguments = parser.parse_args()
    folder = arguments.data / "sequences"
    msnbc = [folder / f"msnbc-{role}.txt.gz" for role in ROLES]

    print("| Data | Model | Top-1 | Top-3 | Perplexity |\n|---|---|--:|--:|--:|")
    command: list[Any] = [Path(sys.executable).with_name("clicksift"), "next-page", "evaluate"]
    command += [f"--{role}={file}" for role, file in zip(ROLES, msnbc, strict=True)]
    started = perf_counter()
    rows = json.loads(subprocess.check_output([*command, "--format=json"]))
    seconds = perf_counter() - started
    print_scores("msnbc", rows)

    products = read_visits(folder / "bms-products.txt.gz")
    tenth = np.arange(len(products)) % 10
    model = NextPageModel.fit(
        products.where(tenth < 5), products.where((tenth == 5) | (tenth == 6))
    )
    print_scores("bms-products", model.evaluate(products.where(tenth >= 7)))
    print(f"\nThe whole `evaluate` command on msnbc: {seconds:.1f} s.\n")

    if not find_spec("nltk"):
        print("NLTK is not installed, so it was not compared.")
        return
    sizes = [arguments.nltk_visits * tenths // 10 for tenths in (10, 4, 1)]
    compare_with_nltk(*(as_lists(read_visits(f))[:n] for f, n in zip(msnbc, sizes, strict=True)))


def print_scores(data: str, rows: list[dict[str, Any]]) -> None:
    for row in rows:
        print("| {} | {model} | {top1:.4f} | {top3:.4f} | {perplexity:.3f} |".format(data, **row))


def as_lists(visits: Visits) -> Lists:
    parts = np.split(visits.symbols, np.flatnonzero(visits.symbols == EDGE) + 1)[:-1]
    return [[visits.pages[symbol - FIRST_PAGE] for symbol in part[:-1].tolist()] for part in parts]


def compare_with_nltk(train: Lists, heldout: Lists, test: Lists) -> None:
    print(f"{len(train):,} visits to train on, {len(test):,} to score, order {ORDER}.\n")
    print("| Model | Train, CPU s | Score, CPU s | Perplexity |\n|---|--:|--:|--:|")
    ours, theirs = time_ours(train, heldout, test), time_nltk(train, test)
    print("| Clicksift `ngram` | {:.3f} | {:.3f} | {:.3f} |".format(*ours))
    print("| NLTK `WittenBellInterpolated` | {:.3f} | {:.3f} | {:.3f} |".format(*theirs))
    print(f"| Ratio | {theirs[0] / ours[0]:.0f} | {theirs[1] / ours[1]:.0f} | |")


def time_ours(train: Lists, heldout: Lists, test: Lists) -> tuple[float, float, float]:
    """From lists of texts, as NLTK gets them. Training includes EM, and scoring the top three."""
    started = process_time()
    tree = Tree(count(Visits.of(train)))
    held = Visits.of(heldout).over(tree.pages)
    model = ngram_model(tree, fit_shares(tree, tree.evidence(tree.locate(held), held.symbols)))
    trained = process_time()
    score = score_contexts(model, Cases(tree, Visits.of(test).over(tree.pages)))
    return trained - started, process_time() - trained, score.perplexity


def time_nltk(train: Lists, test: Lists) -> tuple[float, float, float]:
    from nltk.lm import WittenBellInterpolated
    from nltk.util import everygrams

    started = process_time()
    padded = [["start", *visit, "end"] for visit in train]
    model = WittenBellInterpolated(ORDER)
    model.fit(
        (everygrams(visit, max_len=ORDER) for visit in padded),
        (page for visit in padded for page in visit),
    )
    trained = process_time()
    chances = [
        model.score(visit[step], visit[max(0, step - ORDER + 1) : step])
        for visit in (["start", *pages, "end"] for pages in test)
        for step in range(1, len(visit))
    ]
    perplexity = math.exp(-sum(map(math.log, chances)) / len(chances))
    return trained - started, process_time() - trained, perplexity


if __name__ == "__main__":
    main()
