"""A simulated site with two servers, to which something different happens on each later day."""

import json
import random
from datetime import date, timedelta

import pytest

from tests.support import CHROME, FIREFOX, Site, hit

SEARCH, SOCIAL = "https://www.google.com/", "https://www.facebook.com/"
AWKWARD_TAG = "o'<b>xq7"
CRAWLER = "Mozilla/5.0 (compatible; ExampleBot/1.0; +https://example.net/bot)"
EVENTS = (
    *("first", "second", "third", "ordinary", "missing server", "bot wave", "new behaviour"),
    *("new mix", "no logs", "damaged log", "unfinished"),
)
DAYS = {event: str(date(2026, 3, 2) + timedelta(days=n)) for n, event in enumerate(EVENTS)}


def clock(second):
    return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"


def visits(rng, event):
    """Of those from a social network 60% click, of those from the tagged mail 70%, else 20%."""
    day, number = DAYS[event], EVENTS.index(event)
    shares = [5, 3, 8 if event == "new mix" else 1.5, 0.7]
    for visitor in range(1200):
        [origin] = rng.choices(["-", SEARCH, SOCIAL, "mail"], shares)
        rate = {SOCIAL: 0.05 if event == "new behaviour" else 0.6, "mail": 0.7}.get(origin, 0.2)
        second = rng.randrange(86_000)
        page, referrer = (f"/?utm_source={AWKWARD_TAG}", "-") if origin == "mail" else ("/", origin)
        address = f"240.1.{number * 8 + visitor // 250}.{visitor % 250 + 1}"
        who = {"ip": address, "day": day, "agent": rng.choice([CHROME, FIREFOX])}
        lines = [hit(clock(second), page, referrer=referrer, **who)]
        if rng.random() < rate:
            lines.append(hit(clock(second + 40), f"/{AWKWARD_TAG}", **who))
        yield second, lines


def write_day(site, rng, event):
    logs = {"north": [], "south": []}
    for second, lines in sorted(visits(rng, event)):
        is_lost = event == "damaged log" and 9 * 3600 - 60 <= second < 12 * 3600
        if not is_lost and not (event == "unfinished" and second >= 4 * 3600 - 60):
            logs[rng.choice(list(logs))] += lines
    crawled = range(400 if event == "bot wave" else 5)
    logs["north"] += [
        hit("01:00:00", "/", f"241.0.{n // 250}.{n % 250 + 1}", day=DAYS[event], agent=CRAWLER)
        for n in crawled
    ]
    if event == "missing server":
        del logs["south"]
    if event == "damaged log":
        logs["south"][100:100] = ["not a log line\n"] * 40
    for server, lines in logs.items():
        site.write(f"{server}-{DAYS[event]}.log", *lines)


class EventfulSite(Site):
    days = DAYS
    awkward_tag = AWKWARD_TAG

    def report(self, event):
        return json.loads((self.folder / f"reports/{DAYS[event]}.json").read_text())

    def page(self, event=None):
        return (self.folder / f"reports/{DAYS[event] if event else 'index'}.html").read_text()


@pytest.fixture(scope="session")
def eventful(tmp_path_factory):
    site, rng = EventfulSite(tmp_path_factory.mktemp("eventful")), random.Random(0)
    for event in EVENTS:
        if event != "no logs":
            write_day(site, rng, event)
    site.call("run")
    return site
