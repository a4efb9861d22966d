"""Times pysubgroup or pyfim, in their own environment, and prints the result as JSON."""

import json
import sys
import time
from pathlib import Path
from typing import Any


def subgroups(table: str, search: str) -> dict[str, Any]:
    import pandas as pd
    import pysubgroup as ps

    # Categories compare far faster than strings.
    data = pd.read_csv(table, dtype="category", keep_default_na=False)
    data["positive"] = data["positive"] == "true"
    selectors = [
        ps.EqualitySelector(column, value)
        for column in data.columns.drop("positive")
        for value in data[column].cat.categories
    ]
    task = ps.SubgroupDiscoveryTask(
        data, ps.BinaryTarget("positive", True), selectors, ps.WRAccQF(), depth=3
    )
    algorithm = ps.DFS(ps.BitSetRepresentation) if search == "DFS" else getattr(ps, search)()
    start = time.perf_counter()
    results = algorithm.execute(task).results
    return {"seconds": time.perf_counter() - start, "wracc": max(row[0] for row in results)}


def itemsets(transactions: str, percent: str) -> dict[str, Any]:
    import fim

    start = time.perf_counter()
    with Path(transactions).open() as lines:
        records = [list(map(sys.intern, line.split())) for line in lines]
    by_size_and_support = fim.fpgrowth(records, supp=float(percent), report="#")
    counts = dict(by_size_and_support)
    return {
        "seconds": time.perf_counter() - start,
        "singletons": int(sum(n for (size, _), n in counts.items() if size == 1)),
        "patterns": int(sum(counts.values())),
    }


if __name__ == "__main__":
    print(json.dumps({"subgroups": subgroups, "itemsets": itemsets}[sys.argv[1]](*sys.argv[2:])))
