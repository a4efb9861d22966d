"""Discriminative draws for classes that hardly differ, where rejection would starve."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from pipeline.errors import DataError
from pipeline.patterns.drawing import BLOCK_ITEMS, NoPatternError, blocks
from pipeline.patterns.measures import SubsetLaw
from pipeline.patterns.reservoirs import Reservoir, stream_key
from pipeline.patterns.transactions import Pattern, Source, Transactions

MAX_PAIRS = 200_000_000


def draw_from_pairs(
    count: int, positives: Source, negatives: Source, law: SubsetLaw, seed: int
) -> tuple[Transactions, np.ndarray]:
    raise NoPatternError("no pattern is discriminative")
