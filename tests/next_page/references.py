"""Plain loops and dictionaries for the fast code to agree with."""

from collections import Counter

import numpy as np


def random_visits(seed, pages=5, count=200):
    """Visits that favour the first pages, and often repeat a page or go on to the next."""
    random = np.random.default_rng(seed)
    visits = []
    for length in 1 + random.geometric(0.3, count):
        visit = []
        for draw in random.random(length):
            if len(visit) > 1 and draw < 0.3:
                visit.append(visit[-2])
            elif visit and draw < 0.6:
                visit.append((visit[-1] + 1) % pages)
            else:
                visit.append(int(pages * random.random() ** 2))
        visits.append([f"p{page}" for page in visit])
    return visits


def cases(visits):
    for visit in visits:
        for step, page in enumerate([*visit, "end"]):
            yield visit[:step], page


def ngrams(visits, order):
    found = Counter()
    for before, page in cases(visits):
        history = ("start", *before)
        for depth in range(min(order, len(history) + 1)):
            found[history[len(history) - depth :], page] += 1
    return dict(found)


def readable(counts):
    before, after = (("start", "(other)", *counts.pages), ("end", "(other)", *counts.pages))
    return {
        (tuple(before[symbol] for symbol in row[:-1]), after[row[-1]]): number
        for depth, level in enumerate(counts.levels)
        for row, number in zip(counts.symbols(depth, level.keys), level.counts, strict=True)
    }
