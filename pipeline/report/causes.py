"""Who is behind a change: who came in other numbers, and who behaved differently.

The pattern search proposes groups, and the exact totals judge them. Each group that is named
leaves only the other landings to the next, so no landing explains a change twice.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np

from pipeline.report.cells import Cells, Group

MOST_GROUPS = 3
# Chance gives a statistic of 12 once in 2,000 tries, and each item means some 50 times the tries.
LEAST_STATISTIC, STATISTIC_PER_ITEM = 12, 8
# On a busy site everything is significant, so a further item must also add a twentieth.
DISCOUNT_PER_ITEM = 0.95
SMALLEST_SHARE = 0.02
FEWEST_LANDINGS = 20

Kind = Literal["volume", "mix", "rate"]


@dataclass(frozen=True)
class Cause:
    items: tuple[str, ...]
    """Empty for everyone whom no other cause names."""
    kind: Kind
    effect: float
    """On the figure, in its unit."""
    before: float
    after: float
    """The group's landings, its share of all landings, or its rate: whichever the kind names."""
    landings_share: float = 1.0
    is_remainder: bool = False
    """Whether it leaves out those whom another cause of its kind names."""
    share: float = 1.0
    """Of the change. The shares of a figure's causes add up to 1."""

    @classmethod
    def of(
        cls, group: Group, kind: Kind, effect: float, figures: np.ndarray, landings_share: float
    ) -> "Cause":
        # The last digits depend on the machine.
        numbers = [float(f"{number:.8g}") for number in (effect, *figures, landings_share)]
        effect, before, after, landings_share = numbers
        return cls(group.items, kind, effect, before, after, landings_share, group.is_remainder)


class Tracer:
    """`deflation` is how many of the cells' landings are worth one independent landing."""

    def __init__(self, cells: Cells, after: Sequence[date], deflation: float) -> None:
        self.cells, self.deflation = cells, deflation
        is_after = cells.on(after)
        self.sides = np.array([~is_after, is_after], float)
        self.labelled = self.sides * cells.labelled
        self.reached = self.sides * cells.reached

    def volume(self, usual: float, value: float) -> Iterator[Cause]:
        """The groups that grew with a rise in landings, or shrank with a fall."""
        landings = self.sides * self.cells.landings

        def excess(cover: np.ndarray) -> float:
            before, after = _shares(landings, cover)
            return (after - before) * np.sign(value - usual) / math.sqrt(before + after)

        for group in self._picked(self._crowds, self._if_share_moved(landings, excess)):
            shares = _shares(landings, group.cover)
            counts = shares * [usual, value]
            yield Cause.of(group, "volume", counts[1] - counts[0], counts, shares[1])

    def mix(self, outcome: np.ndarray) -> Iterator[Cause]:
        """What each group's new share does to the outcome per landing, at the earlier rates."""
        for group in self._mixed:
            shares = _shares(self.labelled, group.cover)
            gap = self._earlier_rate(outcome, group.cover) - self._earlier_rate(outcome, self._rest)
            yield Cause.of(group, "mix", (shares[1] - shares[0]) * gap, shares, shares[1])

    def rate(self, outcome: np.ndarray, groups: Sequence[Group]) -> Iterator[Cause]:
        """What each group's new behaviour does to the outcome per landing, at the later mix."""
        for group in groups:
            weights = self._alike * group.cover
            rates = weights @ outcome / (weights @ self.cells.labelled)
            share = weights[1] @ self.cells.labelled / self.labelled[1].sum()
            yield Cause.of(group, "rate", share * (rates[1] - rates[0]), rates, share)

    def _earlier_rate(self, outcome: np.ndarray, cover: np.ndarray) -> float:
        known = self._earlier(cover)
        return float(known @ outcome / (known @ self.cells.labelled or 1))

    def _earlier(self, cover: np.ndarray) -> np.ndarray:
        """The cells that show a group's earlier rate. A crowd that is new is taken at its own."""
        before, after = self.labelled @ cover
        return self.sides[int(before < FEWEST_LANDINGS and after > before)] * cover

    @cached_property
    def _mixed(self) -> list[Group]:
        """The groups with a rate of their own whose new share matters most to the whole."""

        def effect(cover: np.ndarray) -> float:
            before, after = _shares(self.labelled, cover)
            own, others = (self._earlier_rate(self.cells.reached, one) for one in (cover, ~cover))
            size = self._earlier(cover) @ self.cells.labelled / self.deflation
            if deviance(own * size, size, others) < LEAST_STATISTIC / 2:
                return 0.0
            # A group and its complement have the same effect; the smaller makes the better story.
            return abs((after - before) * (own - others)) * (1 - before / 10)

        return self._picked(self._crowds, self._if_share_moved(self.labelled, effect))

    def changed(self, least_change: float) -> list[Group]:
        """The groups whose log odds moved by `least_change` or more, apart from the others'."""
        reached, missed = self._alike * self.reached, self._alike * (self.labelled - self.reached)
        groups = self.cells.telling_apart([reached[1], missed[0]], [reached[0], missed[1]])
        # Rates are those of the same mix, but their precision is that of the real counts.
        counts = np.array([reached, missed, self.reached, self.labelled - self.reached])
        counts = counts * (self._alike > 0) / self.deflation
        smallest = SMALLEST_SHARE * counts[2:, 1].sum()

        def sureness(group: Group, left: np.ndarray) -> float:
            own = counts @ (group.cover & left)
            others = counts @ left - own
            if own[2:, 1].sum() < smallest or not own[2:, 0].sum():
                return 0.0
            return _beyond_chance(_apart(own, others, least_change), group)

        return self._picked(groups, sureness)

    @cached_property
    def _crowds(self) -> list[Group]:
        before, after = self.sides * self.cells.landings
        return self.cells.telling_apart([after], [before])

    @cached_property
    def _alike(self) -> np.ndarray:
        """Weights that give the earlier days the later mix: a new crowd is no new behaviour."""
        weights = self.sides.copy()
        for group in self._mixed:
            before, after = _shares(self.labelled, group.cover)
            if self.labelled[0] @ group.cover < FEWEST_LANDINGS:
                weights[:, group.cover] = 0
            else:
                weights[0, group.cover] *= after / before
        before, after = _shares(self.labelled, self._rest)
        weights[0, self._rest] *= after / (before or 1)
        return weights

    @cached_property
    def _rest(self) -> np.ndarray:
        """The cells that no group of the mix holds."""
        rest = np.ones(len(self.cells.days), bool)
        for group in self._mixed:
            rest &= ~group.cover
        return rest

    def _if_share_moved(
        self, counts: np.ndarray, merit: Callable[[np.ndarray], float]
    ) -> Callable[[Group, np.ndarray], float]:
        totals = counts.sum(axis=1) / self.deflation

        def score(group: Group, left: np.ndarray) -> float:
            # Where one group grows, all others shrink: so shares are of the landings left.
            cover, sizes = group.cover & left, counts @ left / self.deflation
            inside = counts @ cover / self.deflation
            if not sizes.all() or abs(np.diff(inside / totals)[0]) < SMALLEST_SHARE:
                return 0.0
            pooled = inside.sum() / sizes.sum()
            statistic = sum(map(deviance, inside, sizes, (pooled, pooled)))
            is_real = _beyond_chance(statistic, group) > 0
            return merit(cover) * DISCOUNT_PER_ITEM ** len(group.items) if is_real else 0.0

        return score

    def _picked(
        self, groups: Sequence[Group], score: Callable[[Group, np.ndarray], float]
    ) -> list[Group]:
        picked: list[Group] = []
        left = np.ones(len(self.cells.days), bool)
        while groups and len(picked) < MOST_GROUPS:
            scores = np.array([score(group, left) for group in groups], np.float32)
            if scores.max() <= 0:
                break
            best = groups[int(scores.argmax())]
            picked.append(Group(best.items, best.cover & left, bool((best.cover & ~left).any())))
            left = left & ~best.cover
            groups = [group for group, merit in zip(groups, scores, strict=True) if merit > 0]
        return picked


def _shares(counts: np.ndarray, cover: np.ndarray) -> np.ndarray:
    return counts @ cover / np.maximum(counts.sum(axis=1), 1e-9)


def _beyond_chance(statistic: float, group: Group) -> float:
    length = len(group.items)
    return (statistic - LEAST_STATISTIC - STATISTIC_PER_ITEM * length) * DISCOUNT_PER_ITEM**length


def _apart(own: np.ndarray, others: np.ndarray, least_change: float) -> float:
    """A likelihood ratio statistic against the group's having moved as the others did.

    The rows are reached and missed in the same mix, then as counted; the columns, before and after.
    """
    odds, others_odds = (np.log((one[0] + 0.5) / (one[1] + 0.5)) for one in (own, others))
    moved, others_moved = odds[1] - odds[0], others_odds[1] - others_odds[0]
    if min(abs(moved), abs(moved - others_moved)) < least_change or abs(moved) < abs(others_moved):
        return 0.0
    expected = 1 / (1 + math.exp(-odds[0] - others_moved))
    size = own[2:, 1].sum()
    # The expectation is itself an estimate, with this variance in log odds.
    variance = (1 / (own[2:, 0] + 0.5)).sum() + (1 / (others[2:] + 0.5)).sum()
    return deviance(own[2, 1], size, expected) / (1 + variance * size * expected * (1 - expected))


def deviance(hits: float, size: float, expected_rate: float) -> float:
    pairs = ((hits, expected_rate), (size - hits, 1 - expected_rate))
    return 2 * sum(n * math.log(n / (size * rate)) for n, rate in pairs if n > 1e-9 and rate > 0)
