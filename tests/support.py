"""A project driven through the command, in this process, and log lines to feed it."""

import json
from datetime import datetime
from pathlib import Path

from click.testing import CliRunner

import pipeline
from pipeline.cli import main
from pipeline.runs.running import run_steps
from pipeline.warehouse.project import Project

KEY = "a key for the tests alone"
FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0"
CHROME = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/131.0.0.0 Safari/537.36"
)


def hit(at="10:00:00", page="/", ip="192.0.2.1", *, day="2026-03-10", **fields):
    """A combined-format line. Fields: zone, method, status, referrer, agent."""
    given = {"zone": "+0000", "method": "GET", "status": 200, "referrer": "-", "agent": CHROME}
    return '{ip} - - [{date:%d/%b/%Y}:{at} {zone}] "{method} {page} HTTP/1.1" {status} 9 '.format(
        ip=ip, date=datetime.fromisoformat(day), at=at, page=page, **(given | fields)
    ) + '"{referrer}" "{agent}"\n'.format(**(given | fields))


def last_hit(day="2026-03-10"):
    """Somebody else's request late in the day, which closes the earlier sessions."""
    return hit("23:00:00", "/favicon.ico", "198.51.100.250", day=day)


class Site:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.logs = self.folder / "logs"
        self.logs.mkdir(parents=True, exist_ok=True)
        self.configure()

    @property
    def project(self):
        return Project(self.folder)

    def configure(self, settings="", source=""):
        text = f'{settings}\n[[sources]]\npaths = ["logs/*"]\n{source}\n'
        (self.folder / "clicksift.toml").write_text(text, encoding="utf-8")

    def write(self, name, *lines):
        path = self.logs / name
        path.write_bytes(b"".join(x if isinstance(x, bytes) else x.encode() for x in lines))
        return path

    def call(self, *arguments, status=0, input=None):
        arguments = ["--project", str(self.folder), *map(str, arguments)]
        result = CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments):
        return json.loads(self.call(*arguments, "--format", "json").stdout)

    def build_warehouse(self):
        """Ingest, and build no more than sessions and landings."""
        self.call("ingest")
        assert not run_steps(self.project, stages=["warehouse"]).failures

    def rows(self, query, *parameters):
        with pipeline.connect(self.folder) as database:
            return database.execute(query, parameters).fetchall()

    def column(self, query, *parameters):
        return [row[0] for row in self.rows(query, *parameters)]

    def value(self, query, *parameters):
        [value] = self.column(query, *parameters)
        return value
