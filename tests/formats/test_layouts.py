import random
import re

import pytest

from pipeline.errors import DataError, UsageError
from pipeline.ingest.formats.reader import Verdict
from tests.support import CHROME, hit

CORE = '192.0.2.{n} - - [10/Mar/2026:10:00:0{n} +0000] "GET /{n} HTTP/1.1" 200 9'
REFERRER = "https://search.example/"
FIELDS = {
    "user_agent": lambda n: CHROME,
    "referrer": lambda n: REFERRER if n % 2 else None,
    "host": lambda n: "shop.example",
    "forwarded_for": lambda n: f"198.51.100.{n}, 10.0.0.1",
    "cookie_header": lambda n: f"sid=zq9{n}; seen=1" if n % 3 else None,
    "seconds": lambda n: f"0.0{n}",
    "request_id": lambda n: f"7f3a9c0e5b7d4e21{n}",
}


def log(line):
    return [
        line.format(n=n, **{name: value(n) or "-" for name, value in FIELDS.items()})
        for n in range(8)
    ]


@pytest.mark.parametrize("seed", range(40))
def test_further_fields_are_read_in_any_order(read, seed):
    chance = random.Random(seed)
    names = ["user_agent", *chance.sample(list(FIELDS)[1:], chance.randrange(7))]
    chance.shuffle(names)
    spelled = [
        chance.choice(["", "x="]) + (f'"{{{name}}}"' if quoted else f"{{{name}}}")
        for name in names
        for quoted in [name not in ("host", "seconds") or chance.random() < 0.5]
    ]
    found = read(*log(" ".join([CORE, *spelled])), cookie_name="sid")
    assert found["ip"] == [f"192.0.2.{n}" for n in range(8)]
    for name in list(FIELDS)[:5]:
        assert found[name] == [FIELDS[name](n) if name in names else None for n in range(8)]


@pytest.mark.parametrize(
    "start",
    [
        "shop.example:443 192.0.2.{n} - -",
        "192.0.2.{n} shop.example -",
        "192.0.2.{n}:5000{n} shop.example - ada.example",
        "web-1 shop.example 10.0.0.1 192.0.2.{n} - -",
    ],
)
def test_client_and_host_are_found_before_the_time(read, start):
    found = read(*log(start + CORE[CORE.index(" [") :] + ' "{referrer}" "{user_agent}"'))
    assert found["ip"] == [f"192.0.2.{n}" for n in range(8)]
    assert {host.partition(":")[0] for host in found["host"]} == {"shop.example"}


def test_a_forwarded_address_before_the_request_is_no_peer(read):
    found = read(*log('10.0.0.1 "{forwarded_for}"' + CORE[CORE.index(" -") :] + " 10.0.0.{n}:80"))
    assert found["ip", "forwarded_for"][1] == ("10.0.0.1", "198.51.100.1, 10.0.0.1")


def test_an_upstream_is_neither_host_nor_referrer(read):
    found = read(*log(CORE + ' "-" "{user_agent}" "http://10.0.0.2:80" web.svc.cluster.local:80'))
    assert set(found["referrer", "host", "user_agent"]) == {(None, None, CHROME)}


@pytest.mark.parametrize("secret", ["sid=zq9; a=b", "203.0.113.9, 10.0.0.1", "Bearer zq9"])
def test_a_stray_secret_is_neither_agent_nor_referrer(read, secret):
    found = read(hit(), hit(), hit(agent=secret, referrer=secret))
    assert found["user_agent", "referrer"] == [(CHROME, None)] * 2 + [(None, None)]


def test_one_scanner_does_not_decide_the_layout(read):
    found = read(hit(referrer="203.0.113.9", agent="evil.example"))
    assert found.reader.name == "combined" and found["host", "forwarded_for"] == [(None, None)]


def test_headers_that_appear_later_in_an_unknown_place_are_not_lost_silently(read):
    found = read(*log(CORE), log(CORE + ' {host} "{referrer}" "{user_agent}"')[0])
    assert found.verdicts[-1] == Verdict.MISMATCH


@pytest.mark.parametrize(
    ("line", "doubt"),
    [
        ('2026-03-10T10:00:00+00:00 192.0.2.{n} "GET /{n} HTTP/1.1" 200 "{user_agent}"', "time"),
        (CORE.replace('"GET', '200 "GET').removesuffix(" 200 9") + ' "{user_agent}"', "status"),
        (CORE + ' "-" "{user_agent}" "https://shop.example/zq9"', "referrer"),
    ],
)
def test_a_doubt_comes_with_a_format_that_works_and_quotes_nothing(read, line, doubt):
    lines = log(line + ' "{cookie_header}"')
    with pytest.raises(DataError, match=doubt) as refusal:
        read(*lines)
    assert not re.search("zq9|192|Mozilla", str(refusal.value))
    [proposal] = re.findall("log_format = '(.*)'", str(refusal.value))
    found = read(*lines, log_format=proposal)
    assert found["ip", "status", "user_agent"][1] == ("192.0.2.1", "200", CHROME)


def test_an_agent_without_quotes_is_a_doubt(read):
    with pytest.raises(DataError, match="not in quotes"):
        read(*log(CORE + " {referrer} {user_agent}"))


def test_a_format_that_fits_no_line_gets_a_proposal(read):
    with pytest.raises(DataError, match=r"no line matches the source's log_format.*\$request"):
        read(hit(), log_format="$msec|$request")
    with pytest.raises(UsageError, match="did you mean 'cloudflare'"):
        read(hit(), format="Cloudfare")


def test_the_proxy_protocol_names_the_client(read):
    log_format = "$remote_addr $proxy_protocol_addr $msec $request_uri"
    lines = ["10.0.0.1 192.0.2.1 1773136800 /", "192.0.2.2 - 1773136800 /"]
    assert read(*lines, log_format=log_format)["ip"] == ["192.0.2.1", "192.0.2.2"]


def test_a_decoded_path_is_encoded_again(read):
    found = read('1773136800 "/c#/why?/100%41" "-"', log_format='$msec "$uri" "$args"')
    assert found["url"] == ["/c%23/why%3F/100%2541"]


@pytest.mark.parametrize(
    ("spelling", "text", "expected"),
    [
        (r"%{%F}t\t%{%T}t", "2026-03-10\t11:00:05", "10:00:05"),
        ("%{%d/%b/%Y}t %h|%{%H:%M:%S}t", "10/Mar/2026 192.0.2.1|11:00:05", "10:00:05"),
        ("%{%FT%T}t.%{msec_frac}tZ", "2026-03-10T11:00:05.250Z", "11:00:05.250"),
        ("%{%FT%TZ}t", "2026-03-10T11:00:05Z", "11:00:05"),
        ("%{%F %T}t UTC", "2026-03-10 11:00:05 UTC", "11:00:05"),
        ("%{%F %T}t,%{usec_frac}t %{%z}t", "2026-03-10 11:00:05,250000 -0500", "16:00:05.250"),
        ("[%{%a, %e %b %Y %T %Z}t]", "[Tue, 10 Mar 2026 11:00:05 EDT]", "15:00:05"),
        ("%{%F %T %Z}t", "2026-03-10 11:00:05 +03", "08:00:05"),
        ("%{%F %T}t+02:00", "2026-03-10 11:00:05+02:00", "09:00:05"),
        ("%{%F %T}t %{end:%T}t", "2026-03-10 11:00:05 11:00:09", "10:00:05"),
    ],
)
def test_apache_times_in_pieces(read, spelling, text, expected):
    found = read(f"{text} /a", log_format=f"{spelling} %U")
    assert found.times("Europe/Prague") == [f"2026-03-10 {expected}"]


def test_a_zone_name_with_several_meanings_is_the_projects_or_unreadable(read):
    found = read("time,page", "2026-03-10 11:00:05 CST,/")
    assert found.times("Asia/Shanghai") == ["2026-03-10 03:00:05"]
    assert found.times("UTC") == [None]


def test_a_date_is_no_time(read):
    with pytest.raises(UsageError, match="no time of day"):
        read("2026-03-10 /a", log_format="%{%F}t %U")
