import numpy as np
import pytest

from pipeline.next_page.rules import RuleTest
from pipeline.next_page.views import fitting_depth, prefixes
from pipeline.next_page.visits import Visits
from pipeline.next_page.window import DayCounts, Limits, fit_window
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
    counted = [DayCounts.of(Visits.of(day), None, limits) for day in days]
    assert readable(counted[0].counts) == ngrams(days[0][40:], order=3)
    assert np.array_equal(counted[0].heldout().lengths, [len(v) + 1 for v in days[0][:40]])

    exact = ngrams(days[0] + days[1], order=3)
    cases = {c: sum(n for (other, _), n in exact.items() if other == c) for c, _ in exact}
    model, _ = fit_window(counted, limits, RuleTest())
    assert readable(model.counts) == {
        key: n for key, n in exact.items() if len(key[0]) < 2 or cases[key[0]] >= 3
    }
