"""Pattern sampling and mining: on the census, at scale, and beside pysubgroup and FP-growth.

python -m benchmarks.patterns DATA_DIR [--peers PYTHON] [--large] [--only SECTION]
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks import patterns_thesis as thesis
from benchmarks.processes import CLICKSIFT, cost_of, print_table, timed
from pipeline.patterns.datasets import open_dataset
from pipeline.patterns.drawing import Sampler
from pipeline.patterns.mining import Miner
from pipeline.patterns.table_classes import labelled_table
from pipeline.patterns.tables import TableItems
from pipeline.patterns.transactions import Transactions

CENSUS, LABEL = "census/census.csv.gz", "income=high"
BLOCK = 1_000_000

Row = tuple[str, ...]


def best(work: Callable[..., Any], *arguments: Any, repeats: int = 3) -> tuple[float, Any]:
    cost, result = timed(work, *arguments, repeats=repeats)
    return cost.seconds, result


def peer(python: str, *arguments: object) -> dict[str, Any]:
    call = [python, "-m", "benchmarks.patterns_peers", *map(str, arguments)]
    return json.loads(subprocess.check_output(call).splitlines()[-1])


def census(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    yield "Census, 18,568 by 280,717 rows", "Seconds", "Note"
    positives, negatives, _ = open_dataset(options.data / CENSUS, label=LABEL)
    assert isinstance(positives, Transactions) and isinstance(negatives, Transactions)
    ours, _ = best(Sampler().draw, 1000, positives, negatives)
    yield "1,000 discriminative draws, once loaded", f"{ours:.3f}", ""
    few = [
        list(map(frozenset, side.take(np.arange(300)).tuples())) for side in (positives, negatives)
    ]
    scale = len(positives) * len(negatives) / 300**2
    for name, seconds in [
        ("Algorithm 2", best(thesis.sequential_pairs, *few, 100, 0, repeats=1)[0]),
        ("Algorithm 6", best(thesis.slots_of_pairs, few[:1], few[1], 100, 0, repeats=1)[0]),
    ]:
        note = f"about {seconds * scale / 3600:.0f} hours if scaled to all pairs"
        yield f"{name} in Python, 100 draws, 300 by 300 rows", f"{seconds:.2f}", note
    seconds, _, megabytes = min(
        cost_of(CLICKSIFT, "mine", options.data / CENSUS, "--label", LABEL) for _ in "12"
    )
    yield "The whole `clicksift mine` command", f"{seconds:.2f}", f"{megabytes:.0f} MB"
    rows = Transactions.concatenate([positives, negatives])
    shuffles = np.random.default_rng(0).permuted(
        np.tile(np.arange(len(rows)) < len(positives), (20, 1)), axis=1
    )
    miners = (Miner(rows, labels, seed) for seed, labels in enumerate(shuffles))
    findings = sum(len(miner.findings(miner.candidates())) for miner in miners)
    yield "Mining 20 shuffles of the labels", "", f"{findings} findings"


def quality(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    yield "Balanced census, 37,136 rows, same items", "Seconds", "Times ours", "Best WRAcc"
    table, labels = labelled_table([options.data / CENSUS], LABEL, ())
    assert labels is not None
    others = np.random.default_rng(0).choice(np.flatnonzero(~labels), labels.sum(), replace=False)
    rows = np.sort(np.append(np.flatnonzero(labels), others))
    matrix, labels = np.ascontiguousarray(TableItems(table).encode(table)[rows]), labels[rows]

    def best_wracc(measure: str, search: Callable[[Miner], Any]) -> float:
        miner = Miner(matrix, labels, quality=measure)
        found = miner.findings(search(miner))
        return max(pattern.positives - pattern.negatives for pattern in found) / 2 / len(rows)

    walk = partial(Miner.candidates, beam=False, shortening="random")
    results = {
        "Clicksift, `--quality wracc`": best(best_wracc, "wracc", Miner.candidates),
        "... without the beam": best(best_wracc, "wracc", partial(Miner.candidates, beam=False)),
        "... without the beam, by random walk": best(best_wracc, "wracc", walk),
        "... the beam alone": best(best_wracc, "wracc", Miner.beam),
        "Clicksift, by its default, information gain": best(best_wracc, "gain", Miner.candidates),
    }
    ours, _ = next(iter(results.values()))
    if options.peers:
        path = scratch / "balanced.csv"
        pl.DataFrame(matrix, table.columns, orient="row").with_columns(positive=labels).write_csv(
            path
        )
        for search in ["Apriori", "DFS", *(["BeamSearch"] if options.large else [])]:
            result = peer(options.peers, "subgroups", path, search)
            results[f"pysubgroup {search}, depth 3"] = result["seconds"], result["wracc"]
    for name, (seconds, wracc) in results.items():
        yield name, f"{seconds:.3f}", f"{seconds / ours:.1f}", f"{wracc:.5f}"


def scaling(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    yield "Transactions", "Measure", "k", "Workers", "Seconds", "Peak MB"
    block, path = quest_like(BLOCK), scratch / "quest.dat"
    negatives = scratch / "negatives.dat"
    negatives.write_bytes(quest_like(BLOCK // 10, seed=1))
    written = 0

    def run(measure: str = "frequency", count: int = 100, workers: int = 1) -> Row:
        rivals = ["--negatives", negatives] if measure == "discriminativity" else []
        call = ["--measure", measure, "--count", count, "--shards", workers, *rivals]
        seconds, _, megabytes = cost_of(CLICKSIFT, "sample", path, *call, "--format", "json")
        return (
            f"{written:,}",
            measure,
            f"{count:,}",
            str(workers),
            f"{seconds:.2f}",
            f"{megabytes:.0f}",
        )

    for size in [BLOCK, 10 * BLOCK, *([100 * BLOCK] if options.large else [])]:
        with path.open("ab") as file:
            file.writelines([block] * ((size - written) // BLOCK))
        written = size
        yield run()
    yield from (run(count=count) for count in (1000, 10_000, 100_000))
    yield run(workers=2)
    yield run("discriminativity")


def slots(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    yield "k, on 20,000 transactions in memory", "Algorithm 5, seconds", "Keys", "Jumps"
    records = [frozenset(map(int, line.split())) for line in quest_like(20_000).splitlines()]
    rows = Transactions.from_lists(list(map(tuple, records)))
    for count in (100, 1000, 10_000):
        theirs, _ = best(thesis.slots, [records], count, 0, repeats=1)
        ours = [best(Sampler("frequency", jumps=j).draw, count, rows)[0] for j in (False, True)]
        yield f"{count:,}", *(f"{seconds:.3f}" for seconds in (theirs, *ours))


def fp_growth(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    size = BLOCK if options.large else BLOCK // 5
    yield f"{size:,} transactions, from the file", "Seconds", "Times ours", "Singletons", "Patterns"
    path = scratch / "frequent.dat"
    path.write_bytes(quest_like(size))
    ours = cost_of(CLICKSIFT, "sample", path, "--count", 100).seconds
    yield "`clicksift sample`", f"{ours:.2f}", "1.0", "", "100"
    for percent in (99, 5.6, 1, 0.1) if options.peers else ():
        result = peer(options.peers, "itemsets", path, percent)
        times = f"{result['seconds']:.2f}", f"{result['seconds'] / ours:.1f}"
        counts = f"{result['singletons']:,}", f"{result['patterns']:,}"
        yield f"pyfim FP-growth, support {percent}%", *times, *counts


def quest_like(count: int, seed: int = 0) -> bytes:
    """Simulated baskets of about 20 of 1,000 items, each the union of a few recurring itemsets."""
    random = np.random.default_rng(seed)
    itemsets = [random.choice(1000, 1 + size, replace=False) for size in random.poisson(3, 2000)]
    words = pl.Series([" ".join(map(str, itemset)) for itemset in itemsets])
    popularity = random.exponential(size=len(words))
    owners = np.arange(count).repeat(3 + random.binomial(4, 0.5, count))
    picks = random.choice(len(words), len(owners), p=popularity / popularity.sum())
    parts = pl.DataFrame({"owner": owners, "words": words[picks]})
    lines = parts.group_by("owner", maintain_order=True).agg(pl.col("words").str.join(" "))
    return lines.select("words").write_csv(include_header=False).encode()


def main() -> None:
    sections = {f.__name__: f for f in (census, quality, scaling, slots, fp_growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder that holds {CENSUS}")
    parser.add_argument("--peers", metavar="PYTHON", help="a Python with pysubgroup and pyfim")
    parser.add_argument("--large", action="store_true", help="100 million transactions: 8 GB")
    parser.add_argument("--only", choices=sections, action="append")
    options = parser.parse_args()
    for name in options.only or sections:
        with tempfile.TemporaryDirectory() as scratch:
            rows = sections[name](options, Path(scratch))
            print_table(next(rows), rows)


if __name__ == "__main__":
    main()
