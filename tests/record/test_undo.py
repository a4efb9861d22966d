"""Forgetting files, changing the time zone, and restoring what was lost."""

import gzip
import os
import shutil
from datetime import UTC, date, datetime, timedelta

import pytest

from pipeline.errors import UsageError
from pipeline.ingest.intake import ingest
from pipeline.warehouse import versions
from pipeline.warehouse.record import read_record
from tests.record.test_doubles import HEADER, LOG, arrive, line, row, spread
from tests.support import hit


def numbers(site):
    return [int(page[1:]) for page in site.stored("page")]


@pytest.mark.parametrize("step", [1, -1])
def test_only_what_no_other_file_holds_is_forgotten(site, step):
    arrive(site, *[{"wrong.log": [*LOG[:40], "junk\n"]}, {"right.log": LOG[30:]}][::step])
    (site.logs / "wrong.log").unlink()
    assert site.forget("wrong.log") == 30
    site.ingest()
    assert numbers(site) == list(range(30, 60))
    assert site.rows("select file, accepted from files") == [("logs/right.log", 30)]


def test_a_forgotten_text_stays_out_until_it_changes_or_is_asked_for(site):
    arrive(site, {"a.log": LOG[:5]})
    site.forget("a.log")
    site.configure(source='keep_parameters = ["id"]')
    packed = site.write("a.log.gz", gzip.compress((site.logs / "a.log").read_bytes()))
    assert "stays out" in site.ingest().notes[0]
    assert numbers(site) == []
    site.ingest(logs=[str(packed)], repair=True)
    assert len(numbers(site)) == 5
    site.forget("a.log.gz")
    arrive(site, {"a.log": LOG[:6]})
    assert len(numbers(site)) == 6


def test_a_file_that_began_with_another_takes_only_its_own_lines_along(site):
    arrive(site, {"a.log": LOG[:20]}, {"copy.log": LOG[:20]}, {"joined.log": LOG[:30]})
    assert [site.forget(name) for name in ("joined.log", "copy.log")] == [10, 0]
    arrive(site, {"a.log": LOG[:20] + LOG[50:]})
    assert numbers(site) == [*range(20), *range(50, 60)]


def test_forgetting_a_correction_brings_back_what_it_replaced(site):
    rows = spread(30, row)
    arrive(site, {"a.csv": rows}, {"a.csv": [*rows[:20], row(800, 6, "/99"), *rows[25:]]})
    assert numbers(site) == [*range(20), 99, *range(25, 30)]
    site.forget("a.csv")
    site.ingest()
    assert numbers(site) == list(range(30))
    assert site.forget("a.csv", with_earlier=True) == 30


def test_the_command_asks_and_rebuilds(site):
    arrive(site, {"a.log": LOG[:3], "b.log": LOG[3:5]})
    asked = site.call("forget", site.logs / "b.*", input="n\n", status=1).stderr
    assert "Forget 2 lines of logs/b.log?" in asked and len(numbers(site)) == 5
    assert "2 requests fewer" in site.call("forget", "logs/b.log", "--yes").stderr
    assert site.value("select sum(pageview_count) from sessions") == 3
    with pytest.raises(UsageError, match="has not been read"):
        site.forget("c.log")


def test_another_time_zone_gives_what_a_first_ingest_would_without_the_logs(site, tmp_path):
    fresh = type(site)(tmp_path / "fresh")
    fresh.configure('timezone = "America/Lima"')
    for each in (site, fresh):
        arrive(each, {"a.log": LOG, "local.csv": spread(60, row)})
    shutil.rmtree(site.logs)
    site.configure('timezone = "America/Lima"')
    assert "cut again, in America/Lima instead of UTC" in " ".join(site.ingest().notes)
    site.logs.mkdir()
    arrive(site, {"again.csv": spread(60, row)[10:]})
    columns = "day", "occurred_at", "visitor_id", "page"
    assert sorted(site.stored(*columns)) == sorted(fresh.stored(*columns))


def test_a_restored_ledger_loses_no_row(site):
    head = site.folder / "warehouse/ledger.json"
    arrive(site, {"a.log": LOG[10:30]})
    backup = head.read_bytes()
    arrive(site, {"b.log": LOG[:40]}, {"c.log": LOG[40:]})
    (site.logs / "b.log").unlink()
    head.write_bytes(backup)
    assert "set-aside/requests/day=2026-03-10/" in site.ingest().notes[-1]
    versions.sweep(site.project.store, at_once=True)
    assert numbers(site) == [*range(10, 30), *range(40, 60)]
    assert "gave back 20 requests" in site.ingest(repair=True).notes[-1]
    assert numbers(site) == list(range(60))
    assert site.ingest().notes == []


def test_a_damaged_part_holds_up_no_other_log_and_its_doubles_go_once_it_is_back(site):
    arrive(site, {"a.log": LOG[:10]})
    [part] = site.ledger.parts
    path = site.project.store.fetch(part.key)
    aside = path.rename(site.folder / "part")
    site.write("b.log", *LOG[5:15])
    assert ingest(site.project).accepted == 10
    aside.rename(path)
    site.ingest()
    assert numbers(site) == list(range(15))


def test_a_line_dated_tomorrow_is_not_the_newest_time(site):
    now = datetime.now(UTC).replace(microsecond=0)
    times = (now - timedelta(hours=1), now + timedelta(minutes=30), now + timedelta(days=1))
    arrive(site, {"a.log": [hit(f"{time:%T}", day=f"{time:%F}") for time in times]})
    assert read_record(site.project.store).newest_microsecond == times[0].timestamp() * 10**6


def test_a_refused_log_casts_doubt_on_its_days_while_it_is_there(site):
    def doubted():
        site.ingest()
        record = read_record(site.project.store)
        return [[note["file"] for note in record.notes_on(date(2026, 3, n))] for n in (10, 11, 12)]

    site.write("junk.log", LOG[0], "no request\n" * 20)
    site.write("access-20260312.log", "no request\n" * 20)
    assert doubted() == [["logs/junk.log"], [], ["logs/access-20260312.log"]]
    site.write("junk.log", LOG[0])
    (site.logs / "access-20260312.log").unlink()
    assert doubted() == [[], [], []]


def test_each_days_lines_are_counted(site):
    site.configure(source="where = \"page != '/x'\"")
    rows = [row(0), row(1, page="/x"), "junk\n", row(2), row(9999)]
    arrive(site, {"a.csv": rows, "b.csv": rows[3:]})
    counts = {"accepted": 2, "rejected": 1, "repeated": 1, "filtered": 1}
    assert read_record(site.project.store).lines_on(date(2026, 3, 10)) == counts
    site.forget("a.csv")
    counts = dict.fromkeys(counts, 0) | {"accepted": 1}
    assert read_record(site.project.store).lines_on(date(2026, 3, 10)) == counts


def test_new_logs_beside_those_in_the_paths_are_named(site):
    (site.folder / "clicksift.toml").write_text('[[sources]]\npaths = ["logs/a-2026-03-10.log"]')
    os.utime(site.write("older.log", line(0)), (0, 0))
    for name in ("a-2026-03-10.log", "a-2026-03-11.log.gz", "error.log", "notes.txt", "next.log"):
        site.write(name, HEADER, row(0))
    for _ in range(2):
        [note] = site.ingest().notes
        assert ": logs/a-2026-03-11.log.gz, logs/next.log. " in note
