"""Rows that format 1 stored, when their logs turn up again."""

import shutil
from pathlib import Path

import pytest

from pipeline.runs.opening import open_project
from tests.safety.contents import visit

SAMPLE = Path(__file__).parents[1] / "safety/stored/format-1.zip"
ERASED = "192.0.2.77"
LINES = [*visit(11, ERASED, "/"), *visit(11, "192.0.2.1", "/"), "junk\n"]
"""The sample's other.log."""


@pytest.mark.parametrize(
    ("name", "lines"),
    [("other.log", LINES), ("sorted.log", LINES[::-1])],
)
def test_they_count_once_and_as_the_new_release_reads_them(site, name, lines):
    shutil.unpack_archive(SAMPLE, site.folder)
    open_project(site.folder)
    before = sorted(site.stored("occurred_at", "visitor_id"))
    site.write(name, *lines)
    assert site.ingest().accepted == 1
    assert sorted(site.stored("occurred_at", "visitor_id")) == before
    assert site.column("select file from files where accepted = 1") == [f"logs/{name}"]
