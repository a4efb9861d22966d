"""Days of simulated landings, whose chance of the goal is a function of their attributes."""

import numpy as np
import pyarrow as pa

from pipeline.findings.landings import Landings
from pipeline.findings.search import search
from tests.models.simulated import SETTINGS, window_of

SHARES = {
    "device": {"phone": 0.45, "desktop": 0.55},
    "channel": {"direct": 0.4, "organic search": 0.3, "social": 0.2, "email": 0.1},
    "language": {"en": 0.6, "fr": 0.15, "es": 0.1, None: 0.15},
    "earlier_visits": {"0": 0.8, "1": 0.12, "2": 0.05, "3-4": 0.03},
    "entry_page": {"/": 0.4} | {f"/{letter}": 0.06 for letter in "abcdefghij"},
}


class Drawn(dict):
    __getattr__ = dict.__getitem__
    __setattr__ = dict.__setitem__


def day_of(count, chance, seed=0):
    """`chance` may also change the attributes, and set `address` and `value`."""
    random, ids = np.random.default_rng(seed), np.arange(count) + seed * 10**7
    drawn = Drawn(address=ids, value=np.full(count, 40.0), random=random)
    for name, shares in SHARES.items():
        drawn[name] = random.choice(np.array(list(shares), object), count, p=list(shares.values()))
    truth = chance(drawn)
    reached = drawn.pop("random").random(count) < truth
    columns = {"session_id": ids, "visitor_id": ids, "address_id": drawn.pop("address")}
    columns |= {"reached": reached, "value": pa.array(drawn.pop("value"), mask=~reached)}
    return pa.table(columns | {f"a_{k}": pa.array(v, pa.string()) for k, v in drawn.items()})


def landings_of(*days, size=30_000):
    return Landings(window_of(*days, size=size).sample(size, size))


def found_in(*days):
    return {(*one.items, one.sign) for one in search(landings_of(*days), SETTINGS)}
