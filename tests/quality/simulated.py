"""Simulated days, run through the real steps of health.

`python -m tests.quality.simulated` counts the false alarms on steady sites.
"""

from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd

from pipeline.engine.job import Job
from pipeline.engine.step import Calendar, start_microsecond
from pipeline.quality.tracking import Day, Hour, find_lapse
from pipeline.simulation import HOURLY_TRAFFIC
from pipeline.steps import health
from pipeline.warehouse.project import Project

MONDAY = date(2026, 3, 2)
BY_HOUR = np.array(HOURLY_TRAFFIC) / sum(HOURLY_TRAFFIC)
TABLES = {
    "requests": "select *, null::bigint as session_key from visitors, range(3)",
    "sessions": "from visitors",
    "landings": "select visitor_id, columns('^a_') from visitors where bot_reason is null",
}


def visitors(rng, people, bots=0, source=0, host="shop.example"):
    """People come by day, and bots at any hour."""
    people, bots = rng.poisson(people), rng.poisson(bots)
    count = people + bots

    def sometimes(share, value, other=None):
        return pd.Series([value, other]).take(rng.random(count) >= share).to_numpy()

    return pd.DataFrame(
        {
            "visitor_id": rng.integers(2**63, size=count),
            "source": source,
            "host": host,
            "hour": [*rng.choice(24, people, p=BY_HOUR), *rng.integers(24, size=bots)],
            "status": sometimes(0.005, 503, 200),
            "is_anonymous": False,
            "address_id": 1,
            "cookie_id": sometimes(0.6, 1),
            "user_agent": "Firefox",
            "bot_reason": pd.array([None] * people + ["declared"] * bots, "string"),
            "a_entry_page": "/",
            "a_country": sometimes(0.9, "Peru"),
            "a_campaign": sometimes(0.25, "spring"),
        }
    )


class Days:
    def __init__(self, folder):
        self.folder, self.project, self.database = folder, Project(folder), duckdb.connect()
        self.stored = {name: {} for name in (*TABLES, "visitor_sample", "profile")}

    def add(self, number, rows):
        day = MONDAY + timedelta(days=number)
        (folder := self.folder / str(day)).mkdir(exist_ok=True)
        times = pd.Timestamp(day, tz="UTC") + pd.to_timedelta(rows["hour"], "h")
        self.database.register("visitors", rows.assign(occurred_at=times).drop(columns="hour"))
        for name, query in TABLES.items():
            self.database.sql(query).to_parquet(str(folder / f"{name}.parquet"))
        for name, files in self.stored.items():
            files[day] = [folder / f"{name}.parquet"]
        self._run(health.profile_needs, health.build_profile, day, 48)
        return day

    def warnings(self, number, rows, hours=48):
        """Add the day, with logs that reach so many hours past its start, and check it."""
        day = self.add(number, rows[rows["hour"] < hours])
        checks = self._run(health.health_needs, health.check_health, day, hours)
        return {check.expectation: check.detail for check in checks if not check.passed}

    def _run(self, needs_of, build, day, hours):
        settings = self.project.settings
        newest = start_microsecond(day, settings) + hours * health.HOUR
        needs = needs_of(settings, Calendar(sorted(self.stored["profile"]), newest), day)
        inputs = {
            name: {one: self.stored[name][one] for one in days}
            for name, days in needs.inputs.items()
        }
        with self.database.cursor() as connection:
            job = Job(self.project, day, inputs, needs.facts, self.folder / str(day), connection)
            build(job)
        return job.checks


def steady_site_alarms(folder, size, weekend, days, seed=0):
    """Days differ by a tenth, and every third is also checked while its logs are coming in."""
    rng, site, alarms = np.random.default_rng(seed), Days(folder), []
    for number in range(days):
        people = size * rng.lognormal(0, 0.1) * (weekend if number % 7 >= 5 else 1)
        rows = visitors(rng, people, bots=0.3 * size * rng.lognormal(0, 0.1) + 5)
        for hours in [int(rng.integers(6, 24)), 48][number % 3 > 0 :]:
            if warnings := site.warnings(number, rows, hours):
                alarms.append((number, hours, warnings))
    return alarms


def goal_lapses(landings, rates, seed=0):
    """For each day, with so many landings and its rate of the goal, the lapse found or None."""
    rng, days, reached, lapses = np.random.default_rng(seed), [], [], []
    for number, rate in enumerate(rates):
        landed = rng.poisson(np.broadcast_to(landings, len(rates))[number] * BY_HOUR)
        met = rng.binomial(landed, rate)
        before = sum(reached[-health.LOOK_BACK_DAYS :], np.zeros(24, int))
        hours = [Hour(*map(int, row)) for row in zip(range(24), landed, met, before, strict=True)]
        today = Day(MONDAY + timedelta(days=number), int(landed.sum()), int(met.sum()))
        lapses.append(find_lapse(today, days[-health.LOOK_BACK_DAYS :], hours))
        days.append(today)
        reached.append(met)
    return lapses


if __name__ == "__main__":
    for size, weekend in ((20, 1), (100, 1), (100, 0.25), (1000, 1), (5000, 0.25)):
        with TemporaryDirectory() as scratch:
            alarms = steady_site_alarms(Path(scratch), size, weekend, days=60, seed=size)
        print(f"{size} people a day, weekends at {weekend:.0%}: {len(alarms)} in 60 days", *alarms)
    for size in (30, 300, 3000):
        for rate in (0.001, 0.01, 0.1):
            rates = rate * np.random.default_rng(size).lognormal(0, 0.2, 1000)
            lapses = list(filter(None, goal_lapses(size, rates)))
            warned = sum(lapse.warns for lapse in lapses)
            print(
                f"{size} landings, goal {rate:.1%}: {warned} warn, {len(lapses)} untracked of 1000"
            )
