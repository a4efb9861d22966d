import gzip
import json
import random
from datetime import UTC, datetime

import polars as pl
import pytest

from pipeline.errors import DataError, UsageError
from pipeline.ingest import parts, streams
from pipeline.ingest.discovery import log_at
from pipeline.ingest.formats import templates
from pipeline.ingest.intake import describe, read_requests
from tests.support import hit

AT = datetime(2026, 3, 10, 10, 0, 5, tzinfo=UTC)
AGENT = "Mozilla/5.0 (X11; Linux) Demo/1.0"
REFERRER = "https://search.example/"
CLF = '192.0.2.1 - - [10/Mar/2026:11:00:05 +0100] "GET /a?k=v HTTP/1.1" 200 9'
HEADERS = f'"{REFERRER}" "{AGENT}"'
CADDY = {
    "ts": AT.timestamp(),
    "request": {
        "remote_ip": "192.0.2.1",
        "method": "GET",
        "host": "shop.example",
        "uri": "/a?k=v",
        "headers": {"User-Agent": [AGENT], "Referer": [REFERRER]},
    },
    "status": 200,
}
TRAEFIK = {
    "ClientHost": "192.0.2.1",
    "DownstreamStatus": 200,
    "RequestMethod": "GET",
    "RequestPath": "/a?k=v",
    "StartUTC": "2026-03-10T10:00:05.000000000Z",
    "request_Referer": REFERRER,
    "request_User-Agent": AGENT,
    "time": "2026-03-10T10:07:00Z",
}
NGINX = {
    "time_local": "10/Mar/2026:11:00:05 +0100",
    "remote_addr": "192.0.2.1",
    "request": "GET /a?k=v HTTP/2.0",
    "status": "200",
    "request_time": "0.003",
    "http_referer": REFERRER,
    "http_user_agent": AGENT,
}
SAME_REQUEST = {
    "combined": f"{CLF} {HEADERS}",
    "further fields": f'{CLF} {HEADERS} "-" rt=0.1 "a \\" b"',
    "user with a space": f"{CLF.replace('- -', '- Ada L')} {HEADERS}",
    "hop list": f"198.51.100.7, {CLF} {HEADERS}",
    "vhost": f"shop.example:443 {CLF} {HEADERS}",
    "iis": "#Fields: date time cs-method cs-uri-stem c-ip cs(User-Agent) cs(Referer) sc-status\r\n"
    f"2026-03-10 10:00:05 GET /a 192.0.2.1 {AGENT.replace(' ', '+')} {REFERRER} 200\r",
    "cloudfront": "#Fields: date time x-edge-location c-ip cs-method cs-uri-stem sc-status "
    "cs(Referer) cs(User-Agent)\n2026-03-10\t10:00:05\tAMS1\t192.0.2.1\tGET\t/a\t200\t"
    f"{REFERRER}\t{AGENT.replace(' ', '%2520')}",
    "traefik text": f'{CLF} {HEADERS} 7 "site@file" "http://10.0.0.2" 3ms',
    "caddy": '{"ts": 1773136800.5, "msg": "serving"}\n' + json.dumps(CADDY),
    "caddy wall clock": json.dumps(CADDY | {"ts": "2026/03/10 10:00:05.000"}),
    "caddy with its error": "\n".join(
        json.dumps(CADDY | {"logger": f"http.log.{kind}.log0"}) for kind in ("error", "access")
    ),
    "cloudfront json": json.dumps(
        {"date": "2026-03-10", "time": "10:00:05", "c-ip": "192.0.2.1", "cs-method": "GET"}
        | {"cs-uri-stem": "/a", "sc-status": "200", "cs(Referer)": REFERRER}
        | {"cs(User-Agent)": AGENT.replace(" ", "%20")}
    ),
    "traefik": json.dumps(TRAEFIK),
    "traefik local": json.dumps(TRAEFIK).replace("StartUTC", "StartLocal"),
    "nginx json": json.dumps(NGINX),
    "json with byte escapes": json.dumps(NGINX | {"x": "\\x41"}).replace("/a", "/\\x61"),
    "user with a bracket": f"{CLF.replace('- -', '- a [b')} {HEADERS}",
    "csv": "Time,IP,Method,URL,Status,Referer,User Agent\n"
    f'{AT},192.0.2.1,get,/a,200,{REFERRER},"{AGENT}"',
}
COLUMNS = ["occurred_at", "network", "method", "page", "status", "referrer", "user_agent"]
EXPECTED = (AT, "192.0.0.0/16", "GET", "/a", 200, REFERRER, AGENT)


@pytest.fixture(params=["expression", "scanner"])
def either_parser(request, monkeypatch):
    if request.param == "scanner":
        monkeypatch.setattr(templates, "SCAN_FROM_BYTES", 8)


@pytest.mark.parametrize("name", SAME_REQUEST)
def test_every_format_gives_the_same_request(site, name, either_parser):
    requests = site.read(SAME_REQUEST[name], "\n", settings='timezone = "Asia/Tokyo"')
    assert requests.select(COLUMNS).rows() == [EXPECTED]


@pytest.mark.parametrize(
    ("log_format", "line"),
    [
        (
            r'LogFormat "%h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\"" combined',
            f"{CLF} {HEADERS}",
        ),
        (
            r"%{%Y-%m-%d %H:%M:%S}t.%{msec_frac}t %{%z}t "
            r'%a %m %U%q %>s %D %{Referer}i "%{User-agent}i"',
            f'2026-03-10 11:00:05.000 +0100 192.0.2.1 GET /a?k=v 200 31 {REFERRER} "{AGENT}"',
        ),
        (
            "log_format main '$remote_addr - $remote_user [$time_local] \"$request\" '\n"
            '    \'$status $body_bytes_sent "$http_referer" "$http_user_agent" rt=$odd\';',
            f"{CLF} {HEADERS} rt=0.1, 0.2",
        ),
        (
            r'CustomLog logs/a "%{X-Forwarded-For}i %l %u %t \"%r\" %>s %b \"%{Referer}i\" '
            r'\"%{User-Agent}i\"" env=!quiet',
            f"198.51.100.7, {CLF} {HEADERS}",
        ),
        (
            '%{sec}t.%{usec_frac}t %{c}a %h %a %m %V%U%q %s %>s "%{Referer}i" "%{User-Agent}i"',
            f"1773136805.000000 10.0.0.1 pc.example 192.0.2.1 GET x.example/a 404 200 {HEADERS}",
        ),
        (
            "$msec $remote_addr:$remote_port $request_method $scheme://$host$uri$is_args$args "
            '$status "$http_referer" "$http_user_agent"',
            f"1773136805.000 ::ffff:192.0.2.1:80 GET https://x.example/a?k=v 200 {HEADERS}",
        ),
        (
            "$msec|$remote_addr|$request|$status|$http_referer|$http_user_agent",
            f"{AT.timestamp()}|192.0.2.1|GET /a HTTP/1.1|200|{REFERRER}|{AGENT}",
        ),
        (
            'log_format j escape=json \'{"t":"$time_iso8601","c":"$remote_addr","r":"$request",\'\n'
            '\'"s":$status,"f":"$http_referer","u":"$http_user_agent"}\';',
            '{"t":"2026-03-10T10:00:05+00:00","c":"192.0.2.1","r":"GET /\\u0061 HTTP/1.1",'
            f'"s":200,"f":"{REFERRER}","u":"{AGENT}"}}',
        ),
    ],
)
def test_formats_pasted_from_a_server(site, log_format, line, either_parser):
    requests = site.read(line, "\n", source=f"log_format = {json.dumps(log_format)}")
    assert requests.select(COLUMNS).rows() == [EXPECTED]


def test_a_format_without_a_time_is_a_wrong_setting(site):
    with pytest.raises(UsageError, match="time_local"):
        site.read(hit(), source="log_format = '$remote_addr $request'")


@pytest.mark.parametrize("start", ["h2 ", ""])
def test_load_balancers(site, start, either_parser):
    requests = site.read(
        f"{start}2026-03-10T10:00:05.000000Z app/x 2001:db8::1:4433 - -1 -1 -1 503 - 1 2 "
        f'"GET https://Shop.example:443/a HTTP/2.0" "{AGENT}" - - "Root=1" "-"\n'
    )
    columns = ["occurred_at", "network", "host", "page", "status"]
    assert requests.select(columns).rows() == [(AT, "2001:db8::/32", "shop.example", "/a", 503)]


@pytest.mark.parametrize("address", ["2001:db8::1", "2001:db8:0:1:2:3:4:5", "[2001:db8::1]"])
def test_a_port_is_no_part_of_an_address(site, address, either_parser):
    line = '2026-03-10T10:00:05Z x {}:{} - 0 0 0 200 200 1 2 "GET http://x:80/ HTTP/1.1" "A" - -\n'
    requests = site.read(line.format(address, 4433), line.format(address, 51000))
    assert requests.select("network", "address_id").unique()["network"].to_list() == [
        "2001:db8::/32"
    ]


def test_unescaped_values(site, either_parser):
    log_format = """log_format raw escape=none '$msec $uri $status "$http_user_agent"';"""
    line = '1773136805 /a b 200 "A "b" \\x41\\"\n'
    requests = site.read(line, source=f"log_format = {json.dumps(log_format)}")
    assert requests.select("page", "user_agent").rows() == [("/a b", 'A "b" \\x41\\')]


def test_a_missing_query_leaves_no_dash_on_the_path(site, either_parser):
    lines = [f"1773136805 {url} 200\n" for url in ("/a-", "/b--", "/c d?k=-")]
    requests = site.read(*lines, source="log_format = '$msec $uri$is_args$args $status'")
    assert requests["page"].to_list() == ["/a", "/b-", "/c d"]


def test_a_shared_caddy_login_is_no_visitor(site):
    line = json.dumps(CADDY | {"user_id": "staff"}) + "\n"
    assert site.read(line, line.replace("192.0.2.1", "192.0.2.2"))["visitor_id"].n_unique() == 2


def test_the_scanner_agrees_with_the_expression_on_mangled_lines(site, monkeypatch):
    chance, lines = random.Random(0), []
    for n in range(3000):
        line = hit(page=f"/{n % 70}", ip=f"192.0.{n % 9}.{n % 250}", agent=f"Demo/{n % 11}")
        for _ in range(chance.choice([0, 0, 0, 1, 2])):
            at = chance.randrange(len(line))
            mark = chance.choice(["", '"', " ", "\\", '\\"', "]", "[", ",", "é", "\r", "\n", "\t"])
            line = line[:at] + mark + line[at + chance.randrange(2) :]
        lines.append(line)
    by_expression = site.read(*lines)
    monkeypatch.setattr(templates, "SCAN_FROM_BYTES", 8)
    assert 2000 < len(by_expression) < 2900
    assert site.read(*lines).equals(by_expression)


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
@pytest.mark.parametrize("template", [NGINX | {"visitor": 7, "took": 0.5}, CADDY])
def test_the_scanner_agrees_with_the_json_decoder(site, monkeypatch, separators, template):
    def with_odd_member(value):
        if isinstance(value, dict) and chance.random() < 0.8:
            key = chance.choice(list(value))
            return value | {key: with_odd_member(value[key])}
        if isinstance(value, list):
            return [with_odd_member(value[0]), "more"][: chance.randrange(3)]
        return chance.choice([None, 1.0, -7, "", 'a"b', "é\\", "&\n", {"a": 1}, [], [1, 2], True])

    chance, lines = random.Random(0), []
    for n in range(1500):
        row = template | {"status": 200 + n % 3}
        line = json.dumps(with_odd_member(row) if n % 4 == 3 else row, separators=separators)
        at, mark = chance.randrange(len(line)), chance.choice(["", *'"{}[],: '])
        lines.append((line[:at] + mark + line[at + 1 :] if n % 10 == 2 else line) + "\n")
    decoded = site.read(*lines)
    monkeypatch.setattr(templates, "SCAN_FROM_BYTES", 8)
    assert 1100 < len(decoded) < 1450
    assert site.read(*lines).equals(decoded)


def test_large_blocks_store_what_small_ones_give(site, monkeypatch):
    monkeypatch.setattr(parts, "SMALL_ROWS", 1)
    path = site.write(
        "a.log", hit(referrer=REFERRER), hit(page="/zq7secret", day="1971-01-01"), hit()
    )
    site.ingest()
    requests = read_requests(site.project, path)[0].drop("stretch_id", "server")
    assert site.stored(*requests.columns) == requests.rows()
    stored = site.project.store.fetch(site.ledger.parts.where("table_name", "requests")[0].key)
    assert b"zq7secret" not in stored.read_bytes()


def test_common_and_combined_lines_in_one_file(site):
    requests = site.read(f"{CLF}\n", f"{CLF} {HEADERS}\n")
    assert requests["user_agent"].to_list() == [None, AGENT]


def test_w3c_fields_hold_when_the_file_grows(site):
    text = (
        "#Fields: date time c-ip cs-uri-stem\n2026-03-10 10:00:00 192.0.2.1 /a\n"
        "#Fields: date time cs-uri-stem c-ip\n2026-03-10 10:00:01 /b 192.0.2.1\n"
    )
    site.write("a.log", text)
    site.ingest()
    site.write("a.log", text, "2026-03-10 10:00:02 /c 192.0.2.1")
    site.ingest()
    assert site.stored("page") == ["/a", "/b", "/c"]


@pytest.mark.parametrize("header", ["", "unix time;IP address;session ID;page request;referer\n"])
def test_the_semicolon_shop_log(site, header):
    requests = site.read(
        header,
        "1773136805;192.0.2.1 ;abc;/dp/?id=124&x=1\n",
        f"1773136806;192.0.2.2;abc;/sb/;{REFERRER}\n",
        source='keep_parameters = ["id"]',
    )
    assert requests.select("page", "query", "referrer").rows() == [
        ("/dp", "id=124", None),
        ("/sb", None, REFERRER),
    ]
    assert requests["visitor_id"].n_unique() == requests["session_key"].n_unique() == 1


@pytest.mark.parametrize("name", ["events.parquet", "events.json"])
def test_ga4_export(site, name):
    def event(name, url):
        return {
            "event_timestamp": int(AT.timestamp() * 1e6),
            "event_name": name,
            "user_pseudo_id": "1.2",
            "event_params": [
                {"key": "ga_session_id", "value": {"string_value": None, "int_value": 7}},
                {"key": "page_location", "value": {"string_value": url, "int_value": None}},
            ],
            "device": {"category": "mobile", "web_info": {"browser": "Safari"}},
            "geo": {"country": "Peru"},
        }

    events = pl.DataFrame([event("scroll", "/x"), event("page_view", "https://shop.example/a")])
    (events.write_ndjson if "json" in name else events.write_parquet)(site.logs / name)
    site.configure(source='columns = { session = "ga_session_id" }')
    assert site.ingest().skipped == 1
    [(*request, session, properties)] = site.stored(
        "occurred_at", "host", "page", "session_key", "properties"
    )
    assert request == [AT, "shop.example", "/a"] and session
    assert json.loads(properties) == {"device": "mobile", "browser": "Safari", "country": "Peru"}


def test_each_bad_line_is_listed_and_costs_no_other(site, monkeypatch, either_parser):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 1 << 19)
    site.write(
        "a.log",
        hit(),
        "no request\n",
        "\n# a comment\n",
        hit(day="2126-03-10"),
        hit("25:00:00"),
        hit(page="/" + "x" * 3_000_000),
        b"\0\0\0" + hit("10:00:01", "/\xff").encode("latin-1"),
        hit()[:50],
    )
    summary = site.ingest()
    assert (summary.lines, summary.accepted, summary.skipped) == (9, 2, 2)
    assert site.stored("line_number", "reason", table="rejects") == [
        (2, "does not match the log's format"),
        (5, "has a time far in the future"),
        (6, "has no readable date and time"),
        (7, "is longer than 1,048,576 bytes"),
        (9, "is an unfinished last line"),
    ]


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        ("Dear reader,\nthese are notes.\n", "a.log"),
        (hit() + "something else\n" * 20, "line 2 does not match"),
        ("when,who,where\n1,2,3\n", "columns = "),
        ('[{"time": 1}]', "JSON Lines"),
        ("2026/03/10 10:00:05.000\tINFO\thttp.log.access\thandled request\t{}\n", "format json"),
        (b"PK\x03\x04...", "zip"),
        (b"PAR1 cut short", "Parquet"),
        ("time,page\n".encode("utf-16"), "utf-16"),
        ("x" * 2_000_000, "line of more than"),
        (b"\n" * 1_000_000, "not a log"),
    ],
    ids=range(10),
)
def test_unreadable_files_are_refused_with_a_hint(site, content, hint):
    with pytest.raises(DataError, match=hint):
        site.read(content)


def test_a_decompression_bomb_is_refused(site, monkeypatch):
    monkeypatch.setattr(streams, "RATIO_APPLIES_FROM", 1 << 20)
    with pytest.raises(DataError, match="expands to more than 500 times"):
        site.read(gzip.compress(bytes(20 << 20)))


def test_description(site):
    found = describe(site.write("a.log", hit(zone="-0500"), hit(day="2026-03-11", zone="-0400")))
    assert (found.format, found.columns["ip"]) == ("combined", ["remote_addr"])
    assert list(found.offsets) == [-300, -240]


@pytest.mark.parametrize("source", ["", 'trusted_proxies = ["10.0.0.0/8"]'])
@pytest.mark.parametrize("line", [CLF, f"{CLF} {HEADERS}"])
def test_a_whole_last_line_needs_no_line_end(site, line, source):
    assert len(site.read(line, "\n", line, source=source)) == 2


def test_the_scanner_leaves_longer_formats_to_their_own_template(site, either_parser):
    requests = site.read(f"{CLF}\n" * 200, f"{CLF} {HEADERS}\n")
    assert requests["user_agent"].to_list() == [None] * 200 + [AGENT]


def test_blocks_are_bounded_in_lines_too(site, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_LINES", 50)
    content = (hit() * 20 + "\n" * 3000 + "x" * 9000 + "\n" + hit()).encode()
    with streams.open_text(log_at(site.write("a.log", content)), "utf-8") as text:
        blocks = list(text.blocks())
    assert b"".join(block for block, _ in blocks) == content
    assert all(block.count(b"\n") == count <= 100 for block, count in blocks)


@pytest.mark.parametrize("filler", ["\n", "x\n"])
def test_a_flood_of_other_lines_is_refused_without_reading_on(site, monkeypatch, filler):
    monkeypatch.setattr("pipeline.ingest.reading.HOPELESS_LINES", 1000)
    monkeypatch.setattr(streams, "BLOCK_LINES", 500)
    monkeypatch.setattr("pipeline.ingest.parsing.BLOCK_LINES", 500)
    with pytest.raises(DataError, match="hardly a request"):
        site.read(hit(), filler * 100_000)
