"""Accuracy and speed of the next-page models.

    python -m benchmarks.next_page DATA_DIR [--nltk-visits N] [--only models|links] [--keep DIR]

DATA_DIR/sequences holds msnbc-{train,heldout,test}.txt.gz and bms-products.txt.gz. The comparison
with NLTK runs where that is installed: `uv run --with nltk python -m benchmarks.next_page ...`.
Links are judged on DATA_DIR/shop/events and DATA_DIR/blog/access.log.gz.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from importlib.util import find_spec
from itertools import groupby, pairwise
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import numpy as np
import polars as pl

from pipeline.ingest.intake import ingest
from pipeline.next_page.counts import ORDER, count
from pipeline.next_page.files import read_visits
from pipeline.next_page.model import NextPageModel
from pipeline.next_page.ngram import fit_shares, ngram_model
from pipeline.next_page.scoring import Cases, score_contexts
from pipeline.next_page.tree import Tree
from pipeline.next_page.visits import EDGE, FIRST_PAGE, Visits
from pipeline.runs.opening import open_project
from pipeline.runs.running import build_due
from pipeline.serving.next_page_links import Links
from pipeline.steps.next_page_links import cleaner_of, name_of
from pipeline.steps.next_pages import MODELS
from pipeline.steps.registry import plan
from pipeline.warehouse.project import Project

ROLES = ("train", "heldout", "test")
Lists = list[list[str]]
Offers = list[tuple[str, float]]
SITES = {
    "shop": '[[sources]]\npaths = ["{}/shop/events/*"]',
    "blog": 'timezone = "America/New_York"\n[[sources]]\npaths = ["{}/blog/access.log.gz"]',
}
POLICIES: dict[str, Callable[[Offers, Offers], Offers]] = {
    "probability 0.5 or more": lambda offers, _: [one for one in offers if one[1] >= 0.5],
    "probability 0.2 or more": lambda offers, _: [one for one in offers if one[1] >= 0.2],
    "probability 0.1 or more": lambda offers, _: [one for one in offers if one[1] >= 0.1],
    "the likeliest": lambda offers, _: offers[:1],
    "the likeliest three": lambda offers, _: offers,
    "always the three most popular": lambda _, popular: popular,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--nltk-visits", type=int, default=40_000, help="visits to train both on")
    parser.add_argument("--only", choices=["models", "links"])
    parser.add_argument("--keep", type=Path, help="where to build the sites, and leave them")
    arguments = parser.parse_args()
    if arguments.only != "links":
        compare_models(arguments.data / "sequences", arguments.nltk_visits)
    if arguments.only != "models":
        print("\n| Site | Fetch | Next pages | Fetches | Caught | Wasted | Mean probability |")
        print("|---|---|--:|--:|--:|--:|--:|")
        with tempfile.TemporaryDirectory() as scratch:
            for site, settings in SITES.items():
                folder = (arguments.keep or Path(scratch)) / site
                judge_links(site, built(folder, settings.format(arguments.data.resolve())))


def built(folder: Path, settings: str) -> Project:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "clicksift.toml").write_text(settings, encoding="utf-8")
    ingest(project := open_project(folder))
    build_due(project, lambda planner: planner.due(wanted=lambda task: task.step == MODELS.name))
    return project


def judge_links(site: str, project: Project) -> None:
    """A fetch is of use only if it is the very next page. Each day gets the day before's links."""
    planner, cleaner = plan(project), cleaner_of(project, ())
    named = cache(partial(name_of, cleaner=cleaner))
    totals = {policy: Counter[str]() for policy in POLICIES}
    moves, seconds, calls = 0, 0.0, 0
    for before, day in pairwise(planner.calendar.days):
        links = Links.load(planner, before)
        assert links
        for visit in visits_in(planner.stored_files("actions", day)):
            hosts, pages = zip(*visit, strict=True)
            moves, calls = moves + len(visit) - 1, calls + len(visit)
            for step, (host, following) in enumerate(zip(hosts, [*visit[1:], None], strict=True)):
                started = process_time()
                offers = links.predict(pages[: step + 1], 3, host)
                seconds += process_time() - started
                popular = links.predict(["(no page)"], 3, host)
                for policy, choose in POLICIES.items():
                    for url, chance in choose(offers, popular):
                        is_used = (host, named(url)) == following
                        totals[policy].update({"fetches": 1, "used": is_used, "chance": chance})
    for policy, total in totals.items():
        fetches, used = total["fetches"], total["used"]
        shares = used / moves, 1 - used / max(fetches, 1), total["chance"] / max(fetches, 1)
        cells = [f"{moves:,}", f"{fetches:,}", *(f"{share:.1%}" for share in shares)]
        print(f"| {site} | {policy} | {' | '.join(cells)} |")
    print(f"| {site} | CPU for a call: {seconds / calls * 1e6:.0f} µs | | | | | |")


def visits_in(actions: Sequence[Path]) -> Iterator[list[tuple[str | None, str]]]:
    """Hosts and pages, without reloads."""
    views = pl.read_parquet(list(actions), hive_partitioning=False).filter(kind="pageview")
    rows = views.sort("session_id", "step").select("session_id", "host", "page").rows()
    for _, visit in groupby(rows, lambda row: row[0]):
        yield [(host, page) for (_, host, page), _ in groupby(visit)]


def compare_models(folder: Path, nltk_visits: int) -> None:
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
    sizes = [nltk_visits * tenths // 10 for tenths in (10, 4, 1)]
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
