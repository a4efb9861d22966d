"""Choosing findings one by one, each of which says something that those before it do not."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from pipeline.attributes.items import MISSING, attribute_of
from pipeline.findings.candidates import (
    LARGEST_SHARE,
    LONGEST,
    NARROWED,
    RETURNING,
    Candidates,
    Items,
)
from pipeline.findings.landings import FEWEST_ADDRESSES, Landings
from pipeline.findings.likeness import PLACES, Likeness, log_chance
from pipeline.patterns.statistics import FALSE_ALARM_RATE
from pipeline.settings import Settings

MOST_FINDINGS = 8
DISCOUNT = 0.85
"""A further item must add about this much evidence, and so must naming the larger side."""
LEAST_EFFECT = 0.1
"""Of the rarer outcome's rate. On a large site far smaller differences are beyond chance."""
LEAST_COMPARED = 0.5
"""The share of a group's landings that must have like landings."""
TARGETS = {1: "clickers", -1: "leavers"}
NEEDED = -math.log(FALSE_ALARM_RATE)


class Finding(NamedTuple):
    items: Items
    sign: int
    """1 if the group reaches the goal more often than like landings, -1 if less."""


def search(
    landings: Landings, settings: Settings, shortened: Iterable[Sequence[str]] = ()
) -> list[Finding]:
    """In the order chosen. With labels that are unrelated, one search in 100 finds anything."""
    if min(landings.sample.counts) < FEWEST_ADDRESSES:
        return []
    candidates = Candidates(landings, settings)
    if not candidates.vocabulary.attributes:
        return []
    return _Search(landings, candidates, shortened).findings()


class _Search:
    def __init__(
        self, landings: Landings, candidates: Candidates, shortened: Iterable[Sequence[str]]
    ) -> None:
        self._landings, self._candidates = landings, candidates
        self._likeness, self._by_place = Likeness(landings), Likeness(landings)
        self._mined = candidates.mined(shortened, self._likeness)
        self._found: list[Finding] = []
        self._surprises: dict[Items, float] = {}
        self._ranks: dict[Items, tuple[float, int, Items]] = {}

    def findings(self) -> list[Finding]:
        while len(self._found) < MOST_FINDINGS and (best := self._best()):
            self._found.append(best)
            self._likeness.allow_for(best.items)
            self._mined = {items for items in self._mined if self._merit(items) > NEEDED}
            self._surprises, self._ranks = {}, {}
        return [
            one
            for n, one in enumerate(self._found)
            if one.items == (RETURNING,) or self._adds_to(one, self._found[n + 1 :])
        ]

    def _adds_to(self, finding: Finding, later: Sequence[Finding]) -> bool:
        """Whether it still differs without those of the later findings that lie within it."""
        members, rest = self._landings.matching(finding.items), np.ones(len(self._landings), bool)
        for part in (
            self._landings.matching(one.items) for one in later if one.sign == finding.sign
        ):
            if not (part & ~members).any():
                rest &= ~part
        return self._by_place.strata(finding.items).excess(members, rest).is_clear(finding.sign)

    def _best(self) -> Finding | None:
        self._weigh([*self._mined, *self._candidates.scouted(self._likeness)])
        for length in range(1, LONGEST):
            leaders = [one for one in self._ranked() if len(one.items) == length][:NARROWED]
            for items, sign in leaders:
                self._weigh(self._candidates.narrowed(items, sign, self._likeness))
        for items, _ in list(islice(self._ranked(), NARROWED)):
            self._weigh(part for n in range(1, len(items)) for part in combinations(items, n))
        likely = (one for one in self._ranked() if self._merit(one.items) > NEEDED)
        best = next((one for one in likely if self._is_fit(one)), None)
        return best and self._plainest(best)

    def _merit(self, items: Items, part: float = 1.0) -> float:
        """How far chance is from explaining that part of the evidence, allowing for the search."""
        return -log_chance(part * self._surprises[items]) - self._candidates.log_rivals(items)

    def _weigh(self, patterns: Iterable[Items]) -> None:
        landings = self._landings
        for items in set(patterns) - self._surprises.keys():
            members = landings.matching(items)
            self._surprises[items] = self._likeness.strata(items).surprise(members)
            share = landings.count(members) / sum(landings.sample.population)
            if share <= LARGEST_SHARE:
                merit = self._merit(items, DISCOUNT ** (len(items) - 1 + (share > 0.5)))
                # Of patterns with the same landings, the one that names values reads best.
                self._ranks[items] = (-round(merit, 6), str(items).count(MISSING), items)

    def _ranked(self) -> Iterator[Finding]:
        """After the weakest pages the next weakest are no news, and likewise the strongest."""
        told = {one.sign for one in self._found if _is_of_pages(one)}
        for *_, items in sorted(self._ranks.values()):
            finding = Finding(items, 1 if self._surprises[items] > 0 else -1)
            if not (finding.sign in told and _is_of_pages(finding)):
                yield finding

    def _plainest(self, best: Finding) -> Finding:
        """That visitors who came before differ is told ahead of which of them differ most."""
        plain, matching = Finding((RETURNING,), best.sign), self._landings.matching
        is_among = not (matching(best.items) & ~matching(plain.items)).any()
        if not is_among or plain not in self._ranked() or not self._is_fit(plain):
            return best
        says_as_much = self._surprises[plain.items] / self._surprises[best.items] > DISCOUNT
        return plain if says_as_much or self._adds_to(plain, [best]) else best

    def _is_fit(self, finding: Finding) -> bool:
        landings, (items, sign) = self._landings, finding
        members, strata = landings.matching(items), self._likeness.strata(items)
        rate, compared = landings.rate(members), strata.compared(members)
        if sign * (rate - landings.sample.rate) <= 0:
            return False
        if compared < LEAST_COMPARED * landings.count(members):
            return False
        excess = sign * strata.excess(members).amount
        return (
            excess > LEAST_EFFECT * min(rate, 1 - rate) * compared
            and not landings.rests_on_a_handful(members & (landings.reached == (sign > 0)))
            and self._merit(items, 1 / strata.design_effect(members)) > NEEDED
            # It must not appear only once the other findings are allowed for.
            and sign * self._by_place.strata(items).excess(members).amount > excess / 2
        )


def _is_of_pages(finding: Finding) -> bool:
    named = {PLACES.get(attribute_of(item)) for item in finding.items}
    return "entry_page" in named and None not in named
