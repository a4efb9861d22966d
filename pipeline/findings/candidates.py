"""Patterns worth testing as findings: the thesis's, and those that scouting proposes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from pipeline.attributes.choice import bins_of, usable_attributes
from pipeline.attributes.items import (
    attribute_of,
    group_item,
    missing_item,
    other_than_item,
    values_in,
)
from pipeline.findings.landings import HANDFUL, Landings
from pipeline.findings.likeness import PLACES, Likeness
from pipeline.models.vocabulary import FIRST_VALUE, RARE, Vocabulary
from pipeline.patterns.mining import Miner
from pipeline.settings import Settings

Items = tuple[str, ...]

# The calendar sets days apart, not visitors; `day_phase` tells the hour; and a goal's own history
# is in no table that a finding's query could read.
LEFT_OUT = ("weekend", "holiday", "hour", "goal_met", "goal_last_met")
VAGUE = (missing_item("entry_folder"), missing_item("brand"))
"""The page and the device say the same more plainly."""
RETURNING = group_item("earlier_visits", ("1", "2", "3-4", "5-9", "10+"))
LARGEST_SHARE = 2 / 3
LONGEST = 4
LARGEST_GROUP = 8
LEAST_OF_A_MEMBER = 4.0
"""A value joins a group only if its own chi-square is this large."""
LARGEST_MEMBER = 1 / 3
"""A commoner value, like the home page, would hide the rest of its group."""
MEMBER_DISCOUNT = 0.97
MINED_PER_CLASS = 15_000
MOST_DRAWS = 100
SCOUTED = 10
NARROWED = 3


class Candidates:
    def __init__(self, landings: Landings, settings: Settings) -> None:
        self._landings, self._settings, rows = landings, settings, landings.sample.rows
        names = usable_attributes(rows, settings, LEFT_OUT)
        self.vocabulary = vocabulary = Vocabulary.learn(rows, names, bins_of(settings))
        self._attributes = {one.name: one for one in vocabulary.attributes}
        self._spans = {
            one.name: slice(start, start + one.size)
            for one, start in zip(vocabulary.attributes, vocabulary.offsets, strict=True)
        }
        if not self._attributes:
            return
        self._ids = np.column_stack(vocabulary.encode(rows)) + vocabulary.offsets.astype(np.int32)
        starts = np.arange(0, self._ids.size + 1, len(self._attributes), dtype=np.int32)
        shape = len(rows), sum(vocabulary.sizes)
        self._holdings = csr_array((np.ones(self._ids.size), self._ids.ravel(), starts), shape)
        self._sizes, self._goals = np.ones(len(rows)) @ self._holdings, self._sums(landings.reached)
        unfit = [*vocabulary.offsets + RARE, *vocabulary.parse(VAGUE)]
        self._is_item = ~np.isin(np.arange(shape[1]), unfit)
        shares = self._sums(landings.weights) / landings.weights.sum()
        self._may_stand_alone = self._is_item & (shares <= LARGEST_SHARE)
        self._may_join = shares <= LARGEST_MEMBER
        self._minorities = list(self._beside_the_commonest(shares))

    def mined(self, shortened: Iterable[Sequence[str]], likeness: Likeness) -> set[Items]:
        """The thesis's method for each class, and the parts of the patterns that it selects.

        It runs on rows in which the place tells nothing, or it would find little else.
        `shortened` are the draws for the thesis's models, which see neither history nor leavers.
        """
        reached, chosen = self._landings.reached, self._settings.model
        rows = likeness.strata().matched(MINED_PER_CLASS)
        if reached[rows].all() or not reached[rows].any():
            return set()
        transactions = np.where(self._may_stand_alone[self._ids[rows]], self._ids[rows], -1)
        given = list(filter(None, map(self.vocabulary.parse, shortened)))
        selected = []
        for labels, earlier in ((reached[rows], given), (~reached[rows], [])):
            miner = Miner(transactions, labels, self._settings.seed)
            count = min(chosen.pattern_count, MOST_DRAWS, int(labels.sum()))
            drawn = miner.candidates(count, shortening=chosen.shortening)
            selected += [found.items for found in miner.findings(earlier + drawn, coverage=1)]
        return {
            part
            for pattern in selected
            for length in range(1, LONGEST + 1)
            for part in combinations(self.vocabulary.spell(pattern), length)
        }

    def scouted(self, likeness: Likeness) -> Iterator[Items]:
        """The items, and the groups of one attribute's values, that stand out most just now."""
        expected = self._sums(likeness.strata().chances)
        for name in PLACES.keys() & self._spans.keys():
            span = self._spans[name]
            ids = self._ids[:, list(self._spans).index(name)] - span.start
            expected[span] = np.bincount(ids, likeness.strata([name]).chances, len(expected[span]))
        counts = np.array([self._sizes, self._goals, expected])
        surprises = _rough_surprise(counts, len(self._landings)) * self._may_stand_alone
        groups = sorted(self._groups(counts, surprises * self._may_join), reverse=True)[:SCOUTED]
        yield from ((item,) for item in self._best(np.abs(surprises), SCOUTED))
        yield from ((group,) for _, group in groups)
        yield from ((item,) for item in self._minorities)

    def narrowed(self, items: Items, sign: int, likeness: Likeness) -> Iterator[Items]:
        """The pattern with one more item, for those items that strengthen it most.

        A group is left as it is: with a further item it would be too much to read.
        """
        if values_in(items[0]) and RETURNING not in items:
            return
        rows = np.flatnonzero(self._landings.matching(items))
        chances = likeness.strata().chances[rows]
        each = np.array([np.ones(len(rows)), self._landings.reached[rows], chances])
        surprises = sign * _rough_surprise(each @ self._holdings[rows], len(self._landings))
        for item in items:
            surprises[self._spans[attribute_of(item)]] = 0
        for item in self._best(surprises * self._is_item, NARROWED):
            yield tuple(sorted((*items, item), key=attribute_of))

    def log_rivals(self, items: Items) -> float:
        """The log of the number of patterns of this form, and of the forms that share a risk.

        Length n gets 1 / (n (n + 1)) of the risk, which sums to 1; and so does a group of n.
        """
        total = _log_choices(len(self._attributes), len(items))
        for item in items:
            values = self._attributes[attribute_of(item)].size - 1
            total += _log_choices(values, 1 if item == RETURNING else len(values_in(item)) or 1)
        return total

    def _beside_the_commonest(self, shares: np.ndarray) -> Iterator[str]:
        """Where most landings have one value, all the others together."""
        for name, attribute in self._attributes.items():
            own = shares[self._spans[name]][FIRST_VALUE:]
            if name == attribute_of(RETURNING):
                yield RETURNING
            elif len(attribute.values) > 2 and own.max() > 0.5:
                yield other_than_item(name, attribute.values[int(own.argmax())])

    def _groups(self, counts: np.ndarray, surprises: np.ndarray) -> Iterator[tuple[float, str]]:
        for name, span in self._spans.items():
            attribute, first = self._attributes[name], span.start + FIRST_VALUE
            for sign in (1, -1) if attribute.edges is None else ():
                own = sign * surprises[first : span.stop]
                ranked = np.argsort(-own, kind="stable")[:LARGEST_GROUP].tolist()
                best = [code for code in ranked if own[code] >= LEAST_OF_A_MEMBER]
                if len(best) < 2:
                    continue
                best = [code for code in best if self._is_shared(name, attribute.values[code])]
                sums = counts[:, first + np.array(best, int)].cumsum(axis=1)
                worth = np.abs(_rough_surprise(sums, len(self._landings))) / 2
                worth *= MEMBER_DISCOUNT ** np.arange(len(best))
                worth -= [_log_choices(attribute.size, n + 1) for n in range(len(best))]
                if len(best) > 1 and (size := worth.argmax() + 1) > 1:
                    # A vocabulary has its commonest values first.
                    values = (attribute.values[code] for code in sorted(best[:size]))
                    yield worth.max(), group_item(name, values)

    def _is_shared(self, name: str, value: str) -> bool:
        members = self._landings.matching([f"{name}={value}"])
        return len(self._landings.counts_by_address(members)) > HANDFUL

    def _best(self, scores: np.ndarray, count: int) -> list[str]:
        best = np.argsort(-scores, kind="stable")[:count]
        return self.vocabulary.spell(tuple(best[scores[best] > 0].tolist()))

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """For each item, the sum over the rows that hold it."""
        return values @ self._holdings


def _rough_surprise(counts: np.ndarray, total: int) -> np.ndarray:
    """`Strata.surprise` of many groups at once, as if each were spread evenly over the strata."""
    (sizes, goals, expected), tiny = counts, 1e-9
    ratio = rel_entr(goals, expected + tiny) + rel_entr(sizes - goals, sizes - expected + tiny)
    return 2 * ratio.round(6) * np.sign(goals - expected) * total / np.maximum(total - sizes, 1)


def _log_choices(among: int, chosen: int) -> float:
    return math.log(chosen * (chosen + 1) * math.comb(max(among, chosen), chosen))
