import json

import pytest

from pipeline.errors import DataError
from pipeline.ingest.formats.reader import Verdict
from tests.support import CHROME, hit

AT = "2026-03-10T10:00:01.123456789Z"


def docker(text):
    return json.dumps({"log": text, "stream": "stdout", "time": AT}, separators=(",", ":"))


PREFIXES = [
    "Mar  9 10:00:01 web1 nginx: ",
    "<190>Mar 10 10:00:01 10.0.0.7 nginx[12]: ",
    "Mar 10 10:00:01 web1 local7.info nginx: ",
    "2026-03-10T10:00:01.123456+01:00 web1 docker/3f2a[812]: ",
    "Tue 2026-03-10 10:00:01 CET web1 caddy[7]: ",
    "1773136801.123456 web1 caddy[7]: ",
    f'<190>1 {AT} web1 nginx 12 - [meta id="a\\]"] ',
    f"{AT} stderr F ",
    f"{AT} ",
    "web-1  | ",
    f"\x1b[36mshop_web_1  |\x1b[0m {AT} ",
    f"[pod/web-5d/nginx] {AT} ",
]
WRAPPERS = [
    *(prefix.__add__ for prefix in PREFIXES),
    lambda line: docker(line + "\n"),
    lambda line: json.dumps({"_HOSTNAME": "web1", "MESSAGE": line}),
]
JSON = {"ts": 1773136800, "remote_addr": "192.0.2.1", "path": "/", "status": 200, "agent": CHROME}
INSIDE = {
    "combined": (hit().strip(), {}),
    "json": (json.dumps(JSON), {}),
    "log_format": (
        f'2026-03-10T10:00:00+00:00 192.0.2.1 GET / 200 "{CHROME}"',
        {"log_format": '$time_iso8601 $remote_addr $method $uri $status "$http_user_agent"'},
    ),
}
ERROR = '2026/03/10 10:00:00 [error] 7#7: open() failed, request: "GET /x HTTP/1.1"'


@pytest.mark.parametrize("inside", INSIDE)
@pytest.mark.parametrize("number", range(len(WRAPPERS)))
def test_any_format_in_any_wrapper(read, number, inside):
    line, settings = INSIDE[inside]
    found = read(*map(WRAPPERS[number], ["Starting", line, ERROR, line]), **settings)
    assert found["ip", "status", "user_agent"] == [("192.0.2.1", "200", CHROME)] * 2
    assert found.times() == ["2026-03-10 10:00:00"] * 2
    assert found.verdicts == [Verdict.SKIPPED, Verdict.ACCEPTED] * 2


def test_a_line_in_pieces_is_joined(read):
    line = hit()
    cri = [f"{AT} stdout {mark} {text}" for mark, text in [("P", line[:30]), ("F", line[30:])]]
    for lines in (cri, [docker(line[:30]), docker(line[30:])]):
        assert read(*lines * 2)["ip", "user_agent"] == [("192.0.2.1", CHROME)] * 2


def test_a_broken_request_is_rejected_where_a_message_is_skipped(read):
    found = read(*(PREFIXES[0] + line for line in (hit(), hit()[:60])))
    assert found.verdicts == [Verdict.ACCEPTED, Verdict.MISMATCH]
    assert read(docker("Starting\n")).verdicts == [Verdict.SKIPPED]


def test_the_host_in_a_syslog_prefix_is_no_client(read):
    with pytest.raises(DataError, match="client's address"):
        read(PREFIXES[1] + hit().removeprefix("192.0.2.1 - - "))


def test_a_first_column_is_no_wrapper(read):
    assert read("user | time | page", "ada | 1773136800 | /")["visitor"] == ["ada"]
    line, settings = INSIDE["log_format"]
    assert read(line, **settings)["ip"] == ["192.0.2.1"]
    assert read(json.dumps(JSON | {"message": hit(ip="10.0.0.1")}))["ip"] == ["192.0.2.1"]
