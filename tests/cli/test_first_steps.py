import re
from datetime import UTC, datetime

import pytest

from pipeline.settings import load_settings
from pipeline.settings.proposal import zone_for
from tests.support import hit, last_hit

VISIT = [hit(), hit("10:00:01", "/site.css"), hit("10:00:30", "/a"), last_hit()]


def funnel(output):
    rows = re.findall(r"^([a-z ]+?) +(\d+)$", output.partition("Funnel")[2], re.MULTILINE)
    return [int(count) for _, count in rows]


def test_check_shows_the_funnel_and_stores_nothing(site, monkeypatch):
    monkeypatch.delenv("CLICKSIFT_KEY")
    site.write("a.log", *VISIT, hit(ip="192.0.2.9", agent="ExampleBot/1.0"), "junk\n")
    output = site.call("check").stdout
    assert funnel(output) == [6, 5, 3, 2, 1, 1, 1]
    assert "combined" in output and "logs/a.log:6" in output
    assert sorted(path.name for path in site.folder.iterdir()) == ["clicksift.toml", "logs"]


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ('[pages]\nexclude = ["*"]', "pages.include"),
        ('[goal]\nlanding = ["/home"]', "The commonest entry is /."),
        ('[goal]\nreach = ["/pay"]', "goal.reach"),
    ],
)
def test_check_says_what_to_change_when_a_stage_is_empty(site, settings, advice):
    site.configure(settings)
    site.write("a.log", *VISIT)
    assert advice in site.call("check").stdout


def test_check_warns_of_several_sites_but_not_of_subdomains(site):
    hosts = ["www.example.org", "shop.example.org", "www.example.net"]
    lines = [f"{host}:443 " + hit(ip=f"192.0.2.{n}") for n, host in enumerate(hosts)]
    assert "several sites" not in site.call("check", site.write("a.log", *lines[:2])).stdout
    assert "example.net, example.org" in site.call("check", site.write("b.log", *lines)).stdout


def test_check_warns_when_one_address_carries_most_traffic(site):
    site.write("a.log", *(hit(page=f"/{n}", agent=f"Browser {n % 9}") for n in range(120)))
    assert "trusted_proxies" in site.call("check").stdout


def test_init_writes_settings_that_run(site):
    site.write("winter.log", hit(day="2026-01-10", zone="-0500"))
    site.write("summer.log", hit(day="2026-07-10", zone="-0400"))
    assert "exists" in site.call("init", site.logs, status=2).stderr
    (site.folder / "clicksift.toml").unlink()
    site.call("init", site.logs)
    assert load_settings(site.folder).timezone == "America/New_York"
    site.call("ingest")
    assert site.value("select count(*) from requests") == 2


def test_a_zone_must_fit_every_offset():
    january, july = datetime(2026, 1, 10, tzinfo=UTC), datetime(2026, 7, 10, tzinfo=UTC)
    assert zone_for({0: january, 60: july}) == "Europe/London"
    assert zone_for({345: july}) == "Asia/Kathmandu"
    assert zone_for({-300: january, 540: july}) is None
