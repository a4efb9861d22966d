import json

import numpy as np
import pytest

from pipeline.findings.groups import largest_groups, segmentation
from pipeline.findings.measured_days import MeasuredDays
from pipeline.findings.pattern_rows import findings_among
from pipeline.findings.stakes import results
from tests.findings.simulated import SHARES, day_of
from tests.models.simulated import patterns_of, window_of


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_odd_sites_give_figures_that_make_sense(seed):
    """Attributes may be constant or unique, days tiny, and outcomes certain."""
    random = np.random.default_rng(seed)
    constant = random.choice(list(SHARES), random.integers(len(SHARES) + 1), replace=False)
    crowd, rates = random.choice([3, 40, 10**9]), random.choice([0, 0.02, 0.5, 1], (4, 3))

    def chance(who, rates):
        size, kind = len(who.address), (who.channel == "email") * 1 + (who.entry_page != "/")
        who |= {name: np.full(size, "same") for name in constant}
        who.address = who.address % crowd
        who.roinbh = who.random.choice(["1", "2.5", "70", "none"], size)
        who.referrer = who.address.astype(str)
        return rates[kind]

    days, searches = [], {}
    for number, size in enumerate(random.choice([1, 30, 600], 4)):
        own = rates[number if seed % 2 else 0]
        days.append(day_of(size, lambda who, own=own: chance(who, own), number))
        window = window_of(*days)
        measured = MeasuredDays("click", window, 30_000)
        rows, landings = results(measured, searches), measured.landings
        figures = [rows, segmentation(landings, random.random(len(landings)))]
        if window.has_both_classes:
            figures.append(list(largest_groups(landings)))
        json.dumps(figures, allow_nan=False, default=str)
        for row in rows:
            assert row["at_stake_low"] <= row["at_stake"] <= row["at_stake_high"]
            assert 0 <= row["like_rate"] <= 1 + 1e-9
            assert row["status"] == "faded" or (row["at_stake"] > 0) == (
                row["target"] == "clickers"
            )
        searches[window.days[-1]] = findings_among(patterns_of(window))
