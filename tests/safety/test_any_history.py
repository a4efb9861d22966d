"""Whatever happens to a project, in whatever order, it ends as a clean build of the same logs."""

import gzip
import os
from itertools import count

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from tests.safety.contents import copy_of, day_files, derived_paths, litter, states, tables, visit
from tests.safety.faults import attempt
from tests.support import Site

ADDRESSES = st.sampled_from([f"192.0.2.{number}" for number in (1, 2, 3, 77)])
SETTINGS = [
    "",
    "shards = 3",
    "[sessions]\ngap_minutes = 1",
    '[goal]\nlanding = ["/"]',
    "[model]\nwindow_days = 1",
]
FAULTS = st.tuples(st.integers(0, 40), st.sampled_from(["kill", "disk full"]))


def strike(fault):
    point, kind = fault
    reached = count()
    return lambda _: kind if next(reached) == point else None


def test_any_history_ends_in_a_clean_build(two_days, tmp_path):
    folders = (tmp_path / str(number) for number in count())

    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.site, self.erased, self.settings = (
                copy_of(two_days, next(folders)),
                set(),
                ("", ""),
            )
            self.logs = {path.name: path.read_text() for path in self.site.logs.iterdir()}
            self.visits = count()

        @rule(
            name=st.sampled_from(["10.log", "11.log", "late.log", "other.log"]),
            day=st.integers(9, 12),
            address=ADDRESSES,
            hour=st.sampled_from([0, 10, 23]),
            is_packed=st.booleans(),
            fault=FAULTS,
        )
        def lines_arrive(self, name, day, address, hour, is_packed, fault):
            # Ties in time go by the place in the file, which an erasure leaves as it was.
            second = f":{next(self.visits) + 1:02} +"
            lines = "".join(visit(day, address, "/a", "/b?id=1", hour=hour)).replace(
                ":00 +", second
            )
            self.logs[name] = self.logs.get(name, "") + lines
            content = self.logs[name].encode()
            self.site.write(name, gzip.compress(content) if is_packed else content)
            attempt(self.site, ["run"], strike(fault))

        @rule(
            top=st.sampled_from(SETTINGS),
            source=st.sampled_from(["", 'keep_parameters = ["id"]']),
            fault=FAULTS,
        )
        def settings_change(self, top, source, fault):
            self.settings = top, source
            self.site.configure(top, source)
            attempt(self.site, ["run"], strike(fault))

        @rule(address=ADDRESSES, fault=FAULTS)
        def somebody_is_erased(self, address, fault):
            points = attempt(self.site, ["erase", "--ip", address, "--yes"], strike(fault)).points
            assert address in self.erased or points[0][1] == "tombstones.json"
            if fault[0] > 0:
                self.erased.add(address)

        @rule(place=st.integers(0, 200))
        def a_derived_file_is_lost(self, place):
            paths = derived_paths(self.site)
            paths[place % len(paths)].unlink()

        def teardown(self):
            clean = Site(next(folders))
            clean.configure(*self.settings)
            for name, text in self.logs.items():
                lines = text.splitlines(keepends=True)
                clean.write(name, *(line for line in lines if line.split()[0] not in self.erased))
            for site in (self.site, clean):
                site.call("run")
            assert tables(self.site) == tables(clean)
            assert day_files(self.site).keys() == day_files(clean).keys()
            assert (states(self.site), litter(self.site)) == (states(clean), [])

    limits = settings(
        max_examples=int(os.environ.get("HISTORIES", "5")),
        stateful_step_count=8,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(History, settings=limits)
