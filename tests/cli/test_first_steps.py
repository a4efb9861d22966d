import re
from datetime import UTC, datetime

import pytest

from pipeline.ingest.discovery import log_at
from pipeline.ingest.formats.description import describe_file
from pipeline.runs.proposals import page_parameters, proxy_networks
from pipeline.settings import load_settings
from pipeline.settings.log_paths import lasting_patterns
from pipeline.settings.proposal import zone_for
from pipeline.settings.sources import Source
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
    assert "several sites" not in site.call("check", site.write("a.log.1", *lines[:2])).stdout
    output = site.call("check", site.write("a.log", *lines)).stdout
    assert "example.net, example.org" in output and "a.log.1" not in output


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


@pytest.mark.parametrize(
    ("today", "pattern"),
    [
        ("access.log access.log.1 access.log-20260310.gz", "access.log*"),
        ("web1-access-2026-03-10.log web1-access-2026-03-09.log.gz", "web1-access-[0-9]*.log*"),
        ("u_ex260310.log", "u_ex[0-9]*.log*"),
        ("E2A.2026-03-10-10.a1b2c3d4.gz", "E2A.[0-9]*"),
        ("views_March.csv", "views_*.csv*"),
        ("2026/03/10/access_log", "[0-9]*/[0-9]*/[0-9]*/access_log*"),
        ("day=2026-03-10/part-0.parquet", "day=[0-9]*/part-[0-9]*.parquet*"),
        ("a[1]/a.log", "a[[]1]/a.log*"),
    ],
)
def test_paths_leave_out_what_changes_tomorrow(tmp_path, today, pattern):
    files = [tmp_path / name for name in today.split()]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    assert lasting_patterns(list(map(str, files)), tmp_path) == [pattern]
    assert sorted(tmp_path.glob(pattern)) == sorted(files)


def sample(site, *lines):
    return [describe_file(log_at(site.write("a.log", *lines)), Source()).first_lines]


@pytest.mark.parametrize(
    ("peer", "forwarded", "networks"),
    [
        ("10.1.2.3", "198.51.100.{}", ["10.0.0.0/8"]),
        ("10.1.2.3", "198.51.100.{0}, 203.0.113.{0}", ["10.0.0.0/8", "203.0.0.0/16"]),
        ("240.{}.0.1", "198.51.100.{}", ["0.0.0.0/0", "::/0"]),
        ("198.51.100.{}", "198.51.100.{}", []),
        ("198.51.100.{}", "-", []),
    ],
)
def test_proxies_are_those_that_pass_on_most_requests(site, peer, forwarded, networks):
    lines = [f'{hit(ip=peer.format(n))[:-1]} "{forwarded.format(n)}"\n' for n in range(9)]
    spoofed = [] if networks else [f'{hit()[:-1]} "127.0.0.1"\n']
    assert proxy_networks(sample(site, *lines, *spoofed)) == networks


def test_only_harmless_parameters_that_name_pages_are_proposed(site):
    pages = ["/story.php?id={0}&utm_source=a{0}&lang=en", "/find?q=a{0}&token={0}", "/a.js?v={0}"]
    lines = [hit(page=page.format(n)) for page in pages for n in range(3)]
    assert page_parameters(sample(site, *lines)) == ["id"]
    routes = ["time,url\n", "1773136800,/#/a\n", "1773136801,/#/b\n", "1773136802,/c#top\n"]
    assert page_parameters(sample(site, *routes)) == ["#"]


def test_init_trusts_the_proxy_and_proposes_goals_that_load(site):
    posts = [
        hit("10:00:40", "/cart/7/add", method="POST", status=303),
        hit("10:00:50", "/broken", method="POST", status=500),
        hit("10:00:50", "/xmlrpc.php", "192.0.2.9", method="POST", agent="ExampleBot/1.0"),
    ]
    lines = (re.sub(r"(\S+)(.*)", r'10.0.0.1\2 "\1"', line) for line in VISIT + posts)
    path = site.folder / "clicksift.toml"
    path.unlink()
    output = site.call("init", site.write("a.log", *lines)).stdout
    assert "POST /cart/*/add" in output
    settings, goals = path.read_text().split("could have:")
    path.write_text(settings + goals.replace("# ", ""))
    written = load_settings(site.folder)
    assert list(map(str, written.sources[0].trusted_proxies)) == ["10.0.0.0/8"]
    assert {name: goal.request for name, goal in written.goals.items()} == {
        "cart_add": ("POST /cart/*/add",)
    }


def test_check_proposes_the_events_that_are_no_goal_yet(site):
    site.configure('[goals.basket]\nevent = ["add"]')
    events = ["page_view,", "add,", "click,", "purchase,9"]
    site.write(
        "a.csv", "time,visitor,url,event,value\n", *(f"1773136800,a,/,{e}\n" for e in events)
    )
    proposed = site.call("check").stdout.partition("Possible goals")[2]
    assert re.findall(r"^event +(\w+)", proposed, re.MULTILINE) == ["purchase", "click"]
    assert '[goals.purchase]\nevent = ["purchase"]' in proposed
