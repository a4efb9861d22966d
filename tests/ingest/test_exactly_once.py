import bz2
import gzip
import json
import lzma
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.errors import DataError, UsageError
from pipeline.ingest import parts, reading, streams
from pipeline.ingest.discovery import server_of
from pipeline.ingest.intake import commit_batch, ingest, parse_batch, plan_ingest
from pipeline.warehouse.contracts import contract
from tests.support import hit

COMPRESSORS = {
    "": bytes,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": lambda content: pa.compress(content, "zstd", asbytes=True),
}


def numbered(count, start=0, **fields):
    return [
        hit(f"10:{n // 60 % 60:02}:{n % 60:02}", f"/{n}", **fields)
        for n in range(start, start + count)
    ]


def pages(count, start=0):
    return [f"/{n}" for n in range(start, start + count)]


def part_files(site):
    return sorted((site.folder / "warehouse").glob("requests/day=2*/*.parquet"))


@pytest.mark.parametrize("seed", range(4))
def test_any_split_rotation_and_order_gives_the_same_sessions_and_landings(site, tmp_path, seed):
    chance = random.Random(seed)
    lines = [
        hit(
            f"{second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}",
            chance.choice(["/", "/a", "/b"]),
            f"192.0.2.{chance.randrange(3)}",
            day=f"2026-03-{10 + second // 86400}",
        )
        for second in sorted(chance.sample(range(70_000, 100_000), 80))
    ]
    servers = [[], [], []]
    for line in lines:
        chance.choice(servers).append(line)
    arrivals = []
    for own in servers:
        cut = chance.randrange(1, len(own))
        for text in ("".join(own[:cut]), "".join(own[cut:])):
            arrivals += [text, text[: chance.randrange(200, len(text) + 200)]]
    chance.shuffle(arrivals)
    for text in arrivals:
        suffix = chance.choice(list(COMPRESSORS))
        name = f"access.log.{chance.randrange(3)}{suffix}"
        if (site.logs / name).exists() or chance.random() < 0.5:
            assert not site.ingest().errors
        site.write(name, COMPRESSORS[suffix](text.encode()))
    assert not site.ingest().errors

    whole = type(site)(tmp_path / "whole")
    whole.write("access.log", *lines)
    whole.ingest()
    columns = ("occurred_at", "visitor_id", "page")
    assert site.stored(*columns) == whole.stored(*columns)
    if seed == 0:
        for project in (site, whole):
            project.build_warehouse()
        for query in (
            "select session_id, started_at, pages, clicked from sessions order by all",
            "from landings order by all",
        ):
            assert site.rows(query) == whole.rows(query) != []


def test_a_log_read_at_any_byte_ends_up_whole(site, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 500)
    monkeypatch.setattr(streams, "HEAD_BYTES", 400)
    text = "".join(numbered(12))
    for end in sorted({*random.Random(1).sample(range(len(text)), 10), 30, text.index("\n")}):
        site.write("a.log", text[:end])
        assert not site.ingest().errors
        assert len(site.stored("page")) == text[: end + 1].count("\n")
    site.write("a.log", text)
    site.ingest()
    assert site.stored("page") == pages(12)
    assert not site.stored("reason", table="rejects")


def test_identical_lines_of_one_file_are_two_hits_and_of_two_files_one(site):
    site.write("a.log", *numbered(120), hit("11:00:00", "/a"), hit("11:00:00", "/a"))
    site.ingest()
    site.write("b.log", *numbered(120), hit("11:00:00", "/a"), hit("11:00:00", "/b"))
    assert "121 lines of logs/b.log are in other files too" in site.ingest().notes[0]
    assert site.stored("page")[120:].count("/a") == 2
    assert len(site.stored("page")) == 123


def test_a_copy_with_other_line_ends_counts_once(site):
    site.write("a.log", *numbered(30))
    site.write("b.log", "".join(numbered(40)).replace("\n", "\r\n"))
    site.ingest()
    assert site.stored("page") == pages(40)


def test_rotation_within_one_second_keeps_the_order(site):
    site.write("access.log.1", hit("09:00:00", "/first"), hit("10:00:00", "/second"))
    site.write("access.log", hit("10:00:00", "/third"))
    site.ingest()
    assert site.stored("page") == ["/first", "/second", "/third"]


def test_unchanged_and_renamed_files_are_not_read_again(site, monkeypatch):
    path = site.write("a.log", *numbered(3))
    site.ingest()
    monkeypatch.setattr(reading, "goes_on_from", None)
    path.rename(site.logs / "a.log.1")
    assert site.ingest().files_unchanged == 1
    monkeypatch.setattr(reading, "open_text", None)
    assert site.ingest().files_unchanged == 1


def test_nothing_new_loads_no_engine(site):
    site.write("a.log", hit())
    site.ingest()
    program = (
        "import sys; from pipeline.ingest.intake import Project, ingest;"
        f"assert ingest(Project({str(site.folder)!r})).files_unchanged == 1;"
        "assert not {'polars', 'duckdb', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_a_cut_archive_adds_nothing_until_repaired(site, suffix, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 4000)
    monkeypatch.setattr(streams, "HEAD_BYTES", 2000)
    members = [COMPRESSORS[suffix]("".join(numbered(100, n)).encode()) for n in (0, 100)]
    site.write(f"cut{suffix}", members[0], members[1][:-20])
    site.write("good.log", hit("09:00:00", "/good"))
    for _ in range(2):
        [error] = site.ingest().errors
        assert f"cut{suffix} is damaged" in error
        assert site.stored("page") == ["/good"]
    site.write(f"cut{suffix}", *members)
    assert not site.ingest().errors
    assert site.stored("page") == ["/good", *pages(200)]


def test_a_new_export_replaces_the_span_that_it_covers(site):
    def export(*rows):
        site.write("views.csv", "time,visitor,page\n", *(f"2026-03-{row}\n" for row in rows))
        site.ingest()
        return site.stored("page")

    first = ["10 10:00,v,/a", "11 10:00,v,/b", "12 10:00,v,/c"]
    assert export(*first) == ["/a", "/b", "/c"]
    assert export("11 10:00,v,/B", "13 10:00,v,/D") == ["/a", "/B", "/c", "/D"]
    assert export(*first) == ["/a", "/b", "/c", "/D"]
    assert export(*first, "14 10:00,v,/e") == ["/a", "/b", "/c", "/D", "/e"]


def views(day, hours, visitor="v"):
    return [f"2026-03-{day} {hour:02}:00:07,{visitor}{hour},/{day}/{hour}\n" for hour in hours]


@pytest.mark.parametrize(
    ("later", "count"),
    [
        pytest.param(views(10, range(9, -1, -1)), 10, id="reordered"),
        pytest.param(views(10, [0, 1, 2, 5, 6, 7, 9]), 7, id="fewer rows"),
        pytest.param([row.replace(":07", "") for row in views(10, range(10))], 10, id="minutes"),
        pytest.param(views(11, range(5)) + views("09", [1]), 16, id="next day and a late row"),
        pytest.param(views(10, [1]) + views(11, range(5)), 15, id="next day and a row again"),
        pytest.param(views(10, range(9, 12), "w"), 13, id="rotated within a second"),
    ],
)
def test_only_what_is_exported_again_is_replaced(site, later, count):
    for rows in (views(10, range(10)), later):
        site.write("views.csv", "time,visitor,page\n", *rows)
        site.ingest()
    assert len(site.stored("page")) == count


def test_an_export_under_another_name_and_format_counts_once(site):
    site.write("a.csv", "time,visitor,page\n", *views(10, range(4)))
    site.write("other.csv", "time,visitor,page\n", *views(10, range(4), "w"))
    assert site.ingest().notes == []
    site.write("b.tsv", "ts\tuid\tpath\n", "".join(views(10, range(1, 6))).replace(",", "\t"))
    site.ingest()
    assert len(site.stored("page")) == 6 + 4


def test_a_log_that_loses_its_first_lines_keeps_them(site):
    site.write("a.log", *numbered(4))
    site.ingest()
    site.write("a.log", *numbered(5, 1))
    site.ingest()
    assert site.stored("page") == pages(6)


def test_servers_that_start_with_the_same_banner_are_two_logs(site):
    banner = "#Software: x\n#Fields: date time c-ip cs-uri-stem\n"
    for count in range(3):
        for page in "ab":
            rows = (f"2026-03-10 10:00:0{n} 192.0.2.1 /{page}\n" for n in range(count))
            site.write(f"{page}.log", banner, *rows)
        site.ingest()
    assert sorted(site.stored("page")) == ["/a", "/a", "/b", "/b"]


def test_a_json_log_rotated_within_a_second_is_no_export(site):
    for page in ("/a", "/b"):
        line = {"time": "2026-03-10T10:00:00Z", "ip": "192.0.2.1", "uri": page, "status": 200}
        site.write("access.json", json.dumps(line) + "\n")
        site.ingest()
    assert sorted(site.stored("page")) == ["/a", "/b"]


def test_changed_settings_read_the_logs_again_or_say_that_they_are_gone(site):
    site.write("a.log", hit(page="/p?id=1"))
    gone = site.write("gone.log", hit("11:00:00", "/p?id=2"))
    site.ingest()
    gone.unlink()
    site.configure(source='keep_parameters = ["id"]')
    assert "gone.log" in site.ingest().notes[0]
    assert site.stored("query") == ["id=1", None]
    assert site.ingest().notes == []


def test_another_encoding_replaces_the_rows(site):
    site.write("a.log", (hit(page="/café") + hit("10:00:01")).encode("cp1252"))
    site.ingest()
    site.configure(source='encoding = "cp1252"')
    site.ingest()
    assert site.stored("page") == ["/café", "/"]


def test_two_ingests_at_once(site):
    site.write("a.log", *numbered(50))
    with ThreadPoolExecutor() as threads:
        summaries = list(threads.map(ingest, [site.project, site.project]))
    assert sorted(summary.accepted for summary in summaries) == [0, 50]
    assert site.stored("page") == pages(50)


def test_stages_may_repeat_overtake_each_other_and_lose_their_parts(site):
    def parse():
        [batch], _ = plan_ingest(site.project)
        return json.loads(json.dumps(parse_batch(site.project, json.loads(json.dumps(batch)))))

    site.write("a.log", *numbered(20))
    early = parse()
    site.write("a.log", *numbered(25))
    late = parse()
    assert site.stored("page") == [] and len(part_files(site)) == 2
    for parsed in (early, late, late, early):
        commit_batch(site.project, parsed)
    assert site.stored("page") == pages(25)

    site.write("b.log", *numbered(5, 25))
    lost = parse()
    site.project.store.delete(lost["parts"][0]["key"])
    assert commit_batch(site.project, lost).accepted == 5
    assert site.stored("page") == pages(30)


def test_a_crash_before_the_commit_leaves_only_litter_that_is_swept(site, monkeypatch):
    site.write("a.log", *numbered(5))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("pipeline.warehouse.ledger.write_head", lambda *_: 1 / 0)
        site.ingest()
    assert site.stored("page") == [] and len(part_files(site)) == 1
    site.ingest()
    assert site.stored("page") == pages(5) and len(part_files(site)) == 1


def test_small_parts_are_merged_and_keep_the_contracts_types(site):
    for count in range(1, parts.MOST_SMALL_PARTS + 2):
        site.write("a.log", *numbered(count))
        site.ingest()
    [part] = site.ledger.parts
    assert site.stored("page") == pages(parts.MOST_SMALL_PARTS + 1)
    assert pq.read_schema(site.project.store.fetch(part.key)) == contract("requests").schema


def test_repair_reads_the_logs_behind_a_damaged_part(site):
    site.write("a.log", *numbered(3), hit(day="2026-03-11", page="/next"))
    other = site.write("b.log", *numbered(2, 3))
    site.ingest()
    part_files(site)[0].write_bytes(b"damaged")
    assert not site.ingest(repair=True).errors
    assert site.stored("page") == [*pages(5), "/next"]

    site.ingest()
    [part] = site.ledger.parts.where("day", date(2026, 3, 10))
    site.project.store.delete(part.key)
    content = other.read_bytes()
    other.unlink()
    assert "b.log" in site.ingest(repair=True).errors[0]
    site.write("back.log", content)
    site.ingest()
    assert site.stored("page") == [*pages(5), "/next"]


def test_folders_globs_and_wrong_calls(site):
    (site.logs / "web1").mkdir()
    site.write("web1/a[1].log", hit())
    site.write("web1/.a.log.swp", "junk\n")
    assert site.ingest().files_read == 1
    assert site.ingest(logs=[str(site.logs / "web1/a[1].log")]).files_unchanged == 1
    with pytest.raises(UsageError, match="No file matches"):
        site.ingest(logs=["absent.log"])


@pytest.mark.parametrize(
    ("name", "server"),
    [
        ("logs/access.log.12.gz", "logs/access.log"),
        ("logs/access.log-20260310", "logs/access.log"),
        ("logs/web1/2026/03/access-2026-03-10.log", "web1/access.log"),
        ("web2.log", "web2.log"),
        ("W3SVC1/u_ex260310.log", "W3SVC1/u_ex.log"),
        ("cdn/EDGE.2026-03-10-20.a1b2c3d4.gz", "cdn/EDGE"),
    ],
)
def test_a_server_keeps_its_name_across_files(name, server):
    assert server_of(name) == server


def test_a_flipped_bit_in_the_ledger_deletes_nothing(site):
    site.write("a.log", hit())
    site.ingest()
    [part] = part_files(site)
    path = site.folder / "warehouse/ledger.json"
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(DataError, match="damaged"):
        ingest(site.project)
    assert part.exists()


def test_logs_behind_a_url(site, tmp_path):
    folder = f"memory://{tmp_path.name}"
    for count in (3, 5, 5):
        with fsspec.open(f"{folder}/web1/a.gz", "wb") as file:
            file.write(gzip.compress("".join(numbered(count)).encode()))
        assert not site.ingest(logs=[folder]).errors
        assert site.stored("page") == pages(count)
