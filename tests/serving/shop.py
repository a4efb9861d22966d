"""A simulated shop's tracker table, with requests of every odd kind."""

import csv
import random
from datetime import datetime, timedelta

from pipeline.runs.running import run_steps
from tests.support import CHROME, FIREFOX

START = datetime(2026, 3, 2)
SETTINGS = """
timezone = "Asia/Kolkata"
[attributes]
history_days = 3
holidays = "IN"
numbers = ["age"]
[pages]
groups = ["/item/*"]
[goals.purchase]
event = ["purchase"]
[model]
pattern_count = 50
"""
FIELDS = ("device", "age", "screen", "channel")
SOURCE = f"attributes = {list(FIELDS)}\nkeep_parameters = ['id']"
COLUMNS = ("time", "url", "referrer", "user_agent", "ip", "visitor", "cookie", "event", *FIELDS)
HOME = "https://shop.example"
URLS = [
    *[f"{HOME}/"] * 6,
    *(f"{HOME}/item/{n}" for n in range(3)),
    f"{HOME}/docs/index.html#top",
    f"{HOME}/caf%C3%A9/men%C3%BC/?id=7&gclid=abc",
    f"{HOME}/?utm_source=News&utm_medium=E-Mail&utm_campaign=Spring+Sale",
    f"{HOME}/story.php?p=12&fbclid=x",
    f"{HOME}/#/basket",
    f"{HOME}/reset/ann%40example.org",
    'HTTPS://WWW.Shop.Example:443/a;jsessionid=1/it\'s "odd"',
    "/no-host",
]
REFERRERS = [
    *("", "", "-", "https://www.google.de/search?q=mug", "https://chatgpt.com/", "no url"),
    *(f"{HOME}/docs/", "android-app://com.google.android.gm/", "http://192.0.2.7:81/x/"),
]
AGENTS = [CHROME, FIREFOX, CHROME.replace("Windows NT 10.0", "Linux; Android 13; SM-G991B")]
VISITORS = 500


def request(luck, visitor, time):
    """The fields of `POST /score`. Visitors go by an id, a cookie, or their address and agent."""
    address = (
        f"2001:db8:{visitor}::{luck.randrange(9)}"
        if visitor % 2
        else f"11.{visitor // 250}.{visitor % 250}.1"
    )
    identity = [{"visitor": f"v{visitor}"}, {"cookie": f"c{visitor}"}, {}][visitor % 3]
    return identity | {
        "time": time.isoformat(" ") + "+05:30",
        "url": luck.choice(URLS),
        "referrer": luck.choice(REFERRERS),
        "user_agent": AGENTS[visitor % 7 % 3],
        "ip": address,
        "attributes": {
            "device": luck.choice(["mobile", "desktop", "desktop", ""]),
            "age": luck.choice(["17", "42.55", " 1e2", "old", ""]),
            "screen": luck.choice(["1920x1080", "360 × 800", "0x0"]),
            "channel": luck.choice(["app", "web"]),
        },
    }


def visits(luck, day, count=350, seconds=80_000):
    """Phones go on more often, and those who have bought do so again."""
    for n in range(count):
        time = START + timedelta(day, n * seconds // count)
        landing = request(luck, visitor := luck.randrange(VISITORS), time)
        steps = [{}]
        if luck.random() < (0.8 if landing["attributes"]["device"] == "mobile" else 0.2):
            steps += [{"url": f"{HOME}/basket"}, {"event": "add_to_cart"}]
            steps += [{"event": "purchase"}] * (luck.random() < (0.7 if visitor % 4 else 0.1))
        for number, step in enumerate(steps):
            later = time + timedelta(seconds=20 * number)
            yield landing | step | {"time": later.isoformat(" ") + "+05:30"}


def write_table(site, name, requests):
    with (site.logs / name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows({"event": "page_view"} | one | one["attributes"] for one in requests)


def build(site, **limits):
    site.call("ingest")
    assert not run_steps(site.project, **{"stages": ["warehouse", "model"]} | limits).failures
    return site


def open_shop(site):
    """Four whole days, and the first hours of a fifth."""
    luck = random.Random(0)
    site.configure(SETTINGS, SOURCE)
    for day in range(4):
        write_table(site, f"{day}.csv", visits(luck, day))
    write_table(site, "small-hours.csv", visits(luck, 4, 40, 7200))
    return build(site)
