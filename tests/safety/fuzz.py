"""Fuzz the parsers. Each must answer, or refuse with one of our own errors, whatever it is given.

    uv pip install atheris
    python -m tests.safety.fuzz TARGET CORPUS_DIR -max_total_time=60

Add each find to test_parsers.py.
"""

import json
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

LINE = (
    '192.0.2.1 - - [10/Mar/2026:10:00:00 +0000] "GET /a%20b?utm_source=x HTTP/1.1" 200 9 '
    '"https://example.org/?q=1" "Mozilla/5.0 \\x22a\\""\n'
)
CADDY = {
    "ts": 1773136800.5,
    "logger": "http.log.access",
    "request": {"remote_ip": "::1", "method": "GET", "uri": "/", "headers": {"Referer": ["a"]}},
    "status": 200,
}
GA4 = {
    "event_timestamp": "1773136800000000",
    "event_name": "page_view",
    "user_pseudo_id": "1.2",
    "event_params": [{"key": "page_location", "value": {"string_value": "https://a.example/"}}],
}
SEEDS = {
    "log": [
        LINE * 2,
        "#Fields: date time c-ip cs-method cs-uri-stem cs-uri-query sc-status cs(User-Agent)\n"
        "2026-03-10 10:00:00 192.0.2.1 GET /a id=1 200 Mozilla/5.0+(X11)\n",
        'time,visitor,url\n2026-03-10T10:00:00+01:00,a,"/b,c"\n2026-03-10 10:00:01.5,b,/\n',
        "date;time;ip;page\n13/03/2026;1:00 PM;[::1]:80;/\n",
        "ts\tsession\turl\n1773136800\ta\thttp://b/\n",
        '{"time": "2026-03-10T10:00:00Z", "user": {"id": 1}, "ip": "192.0.2.1", "url": "/"}\n' * 2,
        json.dumps(CADDY) + "\n",
        json.dumps(GA4) + "\n",
        "<190>Mar 10 10:00:00 web1 nginx: " + LINE,
        json.dumps({"log": LINE, "stream": "stdout", "time": "x"}, separators=(",", ":")) + "\n",
        LINE.replace(" 9 ", " 9 shop.example rt=0.1 "),
    ],
    "log_format": [
        '$remote_addr - $remote_user [$time_local] "$request" $status $size "${http_referer}"',
        'LogFormat "%h %l %u %{%d/%b/%Y:%T %z}t \\"%r\\" %>s %b \\"%{Referer}i\\"" combined',
    ],
    "scanner": [LINE * 3],
    "json_scanner": [json.dumps(CADDY) + "\n"],
    "table": ['Title\n\na;b;clicked\n1,5;"x;y";1\n2;z;0\n', "a,b\n1.5,x\n-2e3,\n"],
    "transactions": ["a b c\n\nb  d\r\n"],
    "visits": ["/ /a /b\n/a,/b\n"],
}


def read(target, content, folder):
    """Raises only if the parser is at fault."""
    from pipeline.errors import ClicksiftError

    path = folder / ("input.csv" if target == "table" else "input.txt")
    path.write_bytes(content)
    with suppress(ClicksiftError):
        READERS[target](path)


def _log(path, **source):
    from pipeline.ingest.discovery import log_at
    from pipeline.ingest.parsing import Accounts, read_files
    from pipeline.ingest.parts import as_frame
    from pipeline.settings import Settings
    from pipeline.warehouse.ledger import Ledger
    from pipeline.warehouse.project import Project

    project = Project(path.parent, Settings(sources=[source]), key_text="a key for fuzzing")
    frames = []
    accounts = Accounts(lambda *columns: frames.append(as_frame("requests", *columns)))
    [outcome] = read_files(project, Ledger(project.store), [log_at(path)], accounts)
    rejects = sum(map(len, accounts.rejects(project.settings.zone)))
    assert sum(map(len, frames)) == sum(stretch.accepted for stretch in outcome.stretches)
    assert rejects == sum(stretch.rejected for stretch in outcome.stretches)
    for frame in frames:
        required = frame.select("day", "occurred_at", "visitor_id", "server", "position")
        assert not any(required.null_count().row(0))


def _log_format(path):
    text = path.read_text(errors="replace")
    path.write_text(LINE)
    _log(path, log_format=text)


def _scanner(path):
    """The compiled loops read memory unchecked. What they accept, the expression must too."""
    from pipeline.ingest.formats.access_logs import stock_reader
    from pipeline.ingest.formats.reader import Verdict, split_lines
    from pipeline.ingest.streams import as_utf8
    from pipeline.settings.sources import Source

    block = as_utf8(LINE.encode() + path.read_bytes() + b"\n")[0]
    template = stock_reader(Source()).templates[0]
    scanned, _ = template.scan(block, block.count(b"\n"), is_first=True)
    matched, rows = template.match(split_lines(block)), scanned.rows(Verdict.ACCEPTED)
    assert set(rows) <= set(matched.rows(Verdict.ACCEPTED))
    for field in template.mapping:
        ours, theirs = (lines[field].take(rows).dense().to_list() for lines in (scanned, matched))
        assert ours == theirs, field


def _json_scanner(path):
    """What the compiled loops accept must be JSON, with the members that they found."""
    from pipeline.ingest.formats.json_scanner import scan_members
    from pipeline.ingest.streams import as_utf8

    block = as_utf8(b"{}".ljust(8) + b"\n" + path.read_bytes() + b"\n")[0]
    _, fits, columns = scan_members(block, block.count(b"\n"), [("request", "uri")], ())
    for line, fit, uri in zip(
        block.split(b"\n"), fits, columns["request.uri"].dense(), strict=False
    ):
        # Escapes are checked only in the members that are read.
        if fit and b"\\" not in line:
            expected = json.loads(line, strict=False, parse_int=str).get("request", {}).get("uri")
            assert uri == (json.dumps(expected) if isinstance(expected, bool) else expected)


def _table(path):
    from pipeline.patterns.table_files import read_table

    read_table(path)


def _transactions(path):
    from pipeline.patterns.transaction_files import TransactionFile
    from pipeline.patterns.transactions import ItemNumbering

    list(TransactionFile(path, ItemNumbering()).batches())


def _visits(path):
    from pipeline.next_page.files import read_visits

    read_visits(path)


READERS = {
    "log": _log,
    "log_format": _log_format,
    "scanner": _scanner,
    "json_scanner": _json_scanner,
    "table": _table,
    "transactions": _transactions,
    "visits": _visits,
}


def main():
    import atheris

    program, target, corpus, *options = sys.argv
    Path(corpus).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder:
        # Numba cannot compile instrumented code.
        compiled = ["pipeline.ingest.formats.scanner", "pipeline.ingest.formats.json_scanner"]
        with atheris.instrument_imports(include=["pipeline"], exclude=compiled):
            for number, seed in enumerate(SEEDS[target]):
                Path(corpus, f"seed-{number}").write_text(seed)
                read(target, seed.encode(), Path(folder))
        arguments = [program, corpus, "-max_len=1000", "-timeout=20", *options]
        atheris.Setup(arguments, lambda content: read(target, content, Path(folder)))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
