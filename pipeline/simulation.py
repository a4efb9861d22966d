"""Simulated access logs with planted patterns, for the demo and for tests."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

SITE = "https://www.example.org"
WEBKIT = "AppleWebKit/537.36 (KHTML, like Gecko)"
DESKTOPS = (
    f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {WEBKIT} Chrome/131.0.0.0 Safari/537.36",
    "Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/18.1 Safari/605.1.15",
)
PHONES = (
    f"Mozilla/5.0 (Linux; Android 14; Pixel 8) {WEBKIT} Chrome/131.0.0.0 Mobile Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1",
)
CRAWLER = "Mozilla/5.0 (compatible; ExampleBot/1.0; +https://example.net/bot)"
SEARCH, SOCIAL = "https://www.google.com/", "https://www.facebook.com/"
BLOG = "https://blog.example.net/links"
REFERRERS = {"-": 40, SEARCH: 30, SOCIAL: 22, BLOG: 8}
ENTRIES = {"/": 70, "/news": 15, "/shop": 15}
LINKS = {
    "/": {"/news": 5, "/shop": 4, "/about": 1},
    "/news": {"/news/story": 8, "/": 2},
    "/news/story": {"/news": 3, "/shop": 1},
    "/shop": {"/shop/item": 9, "/": 1},
    "/shop/item": {"/cart": 4, "/shop": 6},
    "/cart": {"/checkout": 7, "/shop": 3},
    "/checkout": {"/": 1},
    "/about": {"/": 1},
}
HOURLY_TRAFFIC = [2, 1, 1, 1, 1, 2, 3, 5, 7, 8, 8, 8, 8, 8, 8, 8, 8, 8, 9, 10, 10, 9, 6, 4]
ORDER = "POST /order"
# Each with its goal, target and conditions. A condition is the items that say the same thing here.
PLANTED = {
    "visitors on a phone who come from a social site click far more often": (
        "click",
        "clickers",
        [{"device=phone"}, {"channel=social", "referrer=facebook.com", "referrer_kind=social"}],
    ),
    "visitors from the newsletter campaign click more often": (
        "click",
        "clickers",
        [
            {
                "channel=email",
                "campaign=weekly",
                "campaign_source=newsletter",
                "campaign_medium=email",
            }
        ],
    ),
    "visitors on Firefox who come from a search engine hardly ever click": (
        "click",
        "leavers",
        [
            {"browser=Firefox", "system=Linux"},
            {"channel=organic search", "referrer=google.com", "referrer_kind=search"},
        ],
    ),
    "visitors whom a blog sends buy far more often": (
        "purchase",
        "clickers",
        [
            {
                "channel=referral",
                "referrer=blog.example.net",
                "referrer_kind=other",
                "referrer_path=/links",
            }
        ],
    ),
    "visitors who land on the news hardly ever buy": (
        "purchase",
        "leavers",
        [{"entry_page=/news"}],
    ),
}

Line = tuple[datetime, str]


@dataclass(frozen=True)
class Person:
    address: str
    agent: str
    habit: float


def simulate_logs(
    folder: Path,
    first_day: date,
    days: int = 7,
    sessions_per_day: int = 3000,
    seed: int = 0,
    *,
    sells: bool = False,
) -> list[Path]:
    """Write one combined-format log a day, and return their paths. A site that sells has orders."""
    rng = random.Random(seed)
    # Addresses come from the reserved block 240.0.0.0/4, so they are nobody's.
    people = [
        Person(
            f"240.{rng.randrange(12)}.{number // 250 % 256}.{number % 250 + 1}",
            rng.choice(DESKTOPS if rng.random() < 0.55 else PHONES),
            rng.gauss(0, 0.9),
        )
        for number in range(2 * sessions_per_day)
    ]
    logs: dict[date, list[Line]] = {first_day + timedelta(days=n): [] for n in range(days)}
    for day in logs:
        visits = [_visit(rng, rng.choice(people), day, sells) for _ in range(sessions_per_day)]
        for visit in (*visits, _crawl(rng, day)):
            for line in visit:
                logs.get(line[0].date(), []).append(line)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"simulated-{day}.log" for day in logs]
    for path, lines in zip(paths, logs.values(), strict=True):
        path.write_text("".join(text for _, text in sorted(lines)), encoding="utf-8")
    return paths


def _visit(rng: random.Random, person: Person, day: date, sells: bool) -> Iterator[Line]:
    [hour] = rng.choices(range(24), HOURLY_TRAFFIC)
    now = datetime.combine(day, time(hour), UTC) + timedelta(seconds=rng.randrange(3600))
    referrer, page = _pick(rng, REFERRERS), _pick(rng, ENTRIES)
    from_newsletter = referrer == "-" and rng.random() < 0.2
    log_odds = (
        -1.6
        + person.habit
        + 2.2 * (person.agent in PHONES and referrer == SOCIAL)
        + 1.5 * from_newsletter
        - 2.5 * ("Firefox" in person.agent and referrer == SEARCH)
    )
    chance_to_buy = 0.005 if page == "/news" else 0.9 if referrer == BLOG else 0.2
    landed_at = now
    tags = "?utm_source=newsletter&utm_medium=email&utm_campaign=weekly" * from_newsletter
    yield _line(now, person.address, page + tags, referrer, person.agent)
    for asset in ("/static/site.css", "/static/site.js"):
        yield _line(now, person.address, asset, SITE + page, person.agent)
    chance_to_go_on = 1 / (1 + math.exp(-log_odds))
    while rng.random() < chance_to_go_on:
        now += timedelta(seconds=rng.randrange(5, 240))
        referrer, page = SITE + page, _pick(rng, LINKS[page])
        yield _line(now, person.address, page, referrer, person.agent)
        yield _line(now, person.address, "/static/banner.png", SITE + page, person.agent)
        chance_to_go_on = 0.7
    if sells and now > landed_at and rng.random() < chance_to_buy:
        yield from _order(rng, person, now, page)


def _order(rng: random.Random, person: Person, now: datetime, page: str) -> Iterator[Line]:
    way = ["/shop/item", "/cart", "/checkout"]
    for following in way[way.index(page) + 1 if page in way else 0 :]:
        now += timedelta(seconds=rng.randrange(5, 240))
        yield _line(now, person.address, following, SITE + page, person.agent)
        page = following
    method, target = ORDER.split()
    now += timedelta(seconds=rng.randrange(20, 240))
    yield _line(now, person.address, target, SITE + page, person.agent, method)


def _crawl(rng: random.Random, day: date) -> Iterator[Line]:
    for second in range(rng.randrange(60), 86400, 2400):
        now = datetime.combine(day, time(), UTC) + timedelta(seconds=second)
        yield _line(now, "241.0.0.1", rng.choice(list(LINKS)), "-", CRAWLER)


def _pick(rng: random.Random, weights: dict[str, int]) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def _line(
    when: datetime, address: str, target: str, referrer: str, agent: str, method: str = "GET"
) -> Line:
    request = f'[{when:%d/%b/%Y:%H:%M:%S %z}] "{method} {target} HTTP/1.1" 200 2048'
    return when, f'{address} - - {request} "{referrer}" "{agent}"\n'
