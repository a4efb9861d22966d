from collections import defaultdict
from functools import partial
from itertools import combinations

import numpy as np
import pytest

from pipeline.next_page.rules import RuleTest
from pipeline.next_page.summaries import exit_rows, path_rows
from pipeline.next_page.views import fitting_depth, prefixes
from pipeline.next_page.visits import Visits
from pipeline.next_page.window import DayCounts, Limits, fit_window, sharing_of
from tests.next_page.references import ngrams, random_visits, readable

PATHS = ["/", "/a", "/a/b", "/a/b/c", "/a?id=7", "/a?next=/b/c", "[/a/b/*]"]


def test_paths_are_cut_at_slashes_and_queries():
    assert prefixes(PATHS, 1).to_list() == ["/", "/a", "/a/*", "/a/*", "/a?*", "/a?*", "[/a/b/*]"]
    assert prefixes(PATHS, 2).to_list()[2:5] == ["/a/b", "/a/b/*", "/a?id=7"]
    assert prefixes(prefixes(PATHS, 2), 1).equals(prefixes(PATHS, 1))


@pytest.mark.parametrize(
    ("pattern", "depth"), [("/{}", 1), ("/a/{}", 1), ("/a/b/{}", 2), ("/a/b", 6)]
)
def test_the_depth_stops_before_the_paths_fan_out(pattern, depth):
    assert fitting_depth(Visits.of([["/", pattern.format(n)] for n in range(500)]), 6) == depth


def test_a_window_counts_each_visit_once_whether_held_out_or_not():
    days, limits = [random_visits(pages, pages) for pages in (3, 9)], Limits(3, 100, 10**6, 1000)
    counted = [DayCounts.of(Visits.of(day), np.arange(len(day)), None, limits) for day in days]
    assert readable(counted[0].counts) == ngrams(days[0][40:], order=3)
    assert np.array_equal(counted[0].heldout().lengths, [len(v) + 1 for v in days[0][:40]])

    exact = ngrams(days[0] + days[1], order=3)
    cases = {c: sum(n for (other, _), n in exact.items() if other == c) for c, _ in exact}
    model, _ = fit_window(counted, limits, RuleTest())
    assert readable(model.counts) == {
        key: n for key, n in exact.items() if len(key[0]) < 2 or cases[key[0]] >= 3
    }


@pytest.mark.parametrize("seed", range(3))
def test_what_is_named_is_what_three_visitors_took(seed):
    visits, limits = random_visits(seed, pages=30, count=120), Limits(4, 100, 10**6, 10**4)
    visitors = np.random.default_rng(seed).integers(0, 8, len(visits))
    takers = defaultdict(set)
    for visit, visitor in zip(visits, visitors, strict=True):
        whole = ["start", *visit, "end"]
        for first, last in combinations(range(len(whole) + 1), 2):
            takers[tuple(whole[first:last])].add(visitor)
    day = DayCounts.of(Visits.of(visits), visitors, None, limits)
    counts, (model, _) = day.all_counts(limits), fit_window([day], limits, RuleTest(0.2, 2))
    assert counts.pages == model.counts.pages

    for rows, run_of in (
        (partial(path_rows, counts), lambda row: tuple(row["pages"])),
        (partial(exit_rows, counts), lambda row: (row["page"], "end")),
        (model.rules, lambda row: (*row["antecedent"], row["next_page"])),
    ):
        everything = rows(10**6, None)
        shared = [row for row in everything if len(takers[run_of(row)]) >= 3]
        assert rows(10**6, sharing_of([day], counts.pages, None, 3)) == shared
        assert 0 < len(shared) < len(everything)
