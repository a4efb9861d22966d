"""Judging models on visits, a bounded block of distinct contexts at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints, largest, run_lengths, run_starts
from pipeline.next_page.memory import EMPTY, SLOTS, Memory, correct
from pipeline.next_page.precision import settled
from pipeline.next_page.tree import ContextModel, Tree
from pipeline.next_page.visits import OTHER, Visits

TOP = 3
BLOCK_CELLS = 1 << 18
BLOCK_CASES = 1 << 15


class Block(NamedTuple):
    """Some cases, their distinct contexts, and the row of each case among those."""

    cases: Ints
    nodes: Ints
    rows: Ints


@dataclass(frozen=True)
class Score:
    top1: float
    top3: float
    perplexity: float


class Cases:
    """Visits located in a tree, and grouped by context."""

    def __init__(self, tree: Tree, visits: Visits) -> None:
        self.tree, self.visits, self.nodes = tree, visits, tree.locate(visits)
        # In the order of the contexts' pages, a block shares most of its ancestors.
        aligned = tree.context << tree.bits * (tree.order - 1 - tree.depth)
        self._order = np.argsort((aligned << 1 | tree.from_start)[self.nodes])

    def blocks(self) -> Iterator[Block]:
        nodes = self.nodes[self._order]
        rows_in_block = max(BLOCK_CELLS // self.tree.symbol_count, 32)
        cuts = np.union1d(run_starts(nodes)[::rows_in_block], np.arange(0, len(nodes), BLOCK_CASES))
        for low, size in zip(cuts, run_lengths(cuts, len(nodes)), strict=True):
            part = nodes[low : low + size]
            starts = run_starts(part)
            rows = np.repeat(np.arange(len(starts)), run_lengths(starts, size))
            yield Block(self._order[low : low + size], part[starts], rows)


def score_contexts(model: ContextModel, cases: Cases) -> Score:
    def outcomes() -> Iterator[tuple[Ints, Floats, Ints]]:
        for block in cases.blocks():
            table, came = model.distributions(block.nodes), cases.visits.symbols[block.cases]
            chance = table[block.rows, came]
            table[:, OTHER] = -1
            yield came, chance, largest(table, TOP)[0][block.rows]

    return _summarise(outcomes())


def score_champion(first_stage: ContextModel, weights: Floats, cases: Cases) -> Score:
    memory = Memory(cases.visits, cases.tree.popularity)

    def outcomes() -> Iterator[tuple[Ints, Floats, Ints]]:
        for block in cases.blocks():
            table, came = first_stage.distributions(block.nodes), cases.visits.symbols[block.cases]
            slots = memory.symbols(block.cases)
            chances = slot_chances(table, block.rows, slots)
            corrected, factor = correct(
                weights, memory.features(block.cases, slots, chances), chances
            )
            in_slot = slots == came
            chance = np.where(
                in_slot.any(axis=0),
                (corrected * in_slot).sum(axis=0),
                table[block.rows, came] * factor,
            )
            # Other pages keep their order: the best are in a slot or among the first stage's best.
            table[:, OTHER] = -1
            best, best_chances = largest(table, TOP + SLOTS)
            best, best_chances = best[block.rows].T, best_chances[block.rows].T
            for symbols in slots:
                best_chances[best == symbols] = -1
            corrected[(slots == OTHER) | (slots == EMPTY)] = -1
            candidates = np.concatenate([slots, best]).T
            ranked, _ = largest(np.concatenate([corrected, best_chances * factor]).T.copy(), TOP)
            yield came, chance, np.take_along_axis(candidates, ranked, axis=1)

    return _summarise(outcomes())


def slot_chances(table: Floats, rows: Ints, slots: Ints) -> Floats:
    return table[rows, slots] * (slots != EMPTY)


def _summarise(outcomes: Iterator[tuple[Ints, Floats, Ints]]) -> Score:
    """From blocks of: what came, its probability, and the best guesses."""
    sums, cases = np.zeros(3), 0
    for came, chance, guesses in outcomes:
        # To guess "some other page" recommends nothing, so a pooled page is always a miss.
        hits = (guesses == came[:, None]) & (came != OTHER)[:, None]
        sums += hits[:, 0].sum(), hits.any(axis=1).sum(), np.log(chance).sum()
        cases += len(came)
    top1, top3, likelihood = (sums / cases).tolist()
    return Score(top1, top3, float(settled(np.exp(-likelihood))))
