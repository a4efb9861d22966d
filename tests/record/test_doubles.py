"""Within a source, a row counts as often as the one file that holds it most often."""

import gzip
import json
from collections import Counter
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.ingest import doubles, intake
from pipeline.warehouse import ledger
from pipeline.warehouse.record import read_record
from tests.ingest.conftest import Intake
from tests.support import hit

START = datetime(2026, 3, 10, 23, 50)
HEADER = "time,visitor,page\n"


def at(second):
    return START + timedelta(seconds=second)


def line(second, who=1, page="/", **fields):
    return hit(f"{at(second):%T}", page, f"192.0.2.{who}", day=f"{at(second):%F}", **fields)


def row(second, who=1, page="/", clock="%F %T"):
    return f"{at(second):{clock}},u{who},{page}\n"


def spread(count, write=line):
    return [write(n * 40, n % 7, f"/{n}") for n in range(count)]


def arrive(site, *arrivals):
    """Each arrival is the files that one ingest finds, as lines by name."""
    for files in arrivals:
        for name, lines in files.items():
            site.write(name, *[HEADER] * name.endswith(".csv"), *lines)
        summary = site.ingest()
        assert not summary.errors
    return summary


requests = st.tuples(
    st.sampled_from([0, 1, 2, 300, 599, 600, 601, 900]), st.integers(1, 3), st.sampled_from("ab")
)


@st.composite
def files_of(draw):
    """Pieces, joins, sorts and overlaps of the same requests, among which some are identical."""
    whole = sorted(draw(st.lists(requests, min_size=1, max_size=25)))
    places = st.integers(0, len(whole))
    piece = st.one_of(
        st.builds(lambda a, b: whole[min(a, b) : max(a, b)], places, places),
        st.builds(lambda step: whole[step % 2 :: step], st.integers(2, 3)),
        st.builds(lambda cut: whole[cut:] + whole[:cut], places),
        st.permutations(whole),
    )
    files = draw(st.lists(piece.filter(len), min_size=2, max_size=5))
    return [(n, own, draw(st.booleans())) for n, own in enumerate(files)]


@pytest.mark.parametrize("write", [line, row])
@settings(max_examples=6, deadline=None, derandomize=True, database=None)
@given(files=files_of(), data=st.data())
def test_any_mix_in_any_order_gives_the_same_table(tmp_path_factory, write, files, data):
    expected = Counter()
    for _, own, _ in files:
        expected |= Counter(own)
    tables = []
    for order in (files, data.draw(st.permutations(files))):
        site = Intake(tmp_path_factory.mktemp("site"))
        for number, own, is_last_of_ingest in order:
            text = HEADER * (write is row) + "".join(write(s, w, f"/{p}") for s, w, p in own)
            site.write(f"{number}.gz", gzip.compress(text.encode()))
            if is_last_of_ingest and tables:
                site.ingest()
        site.ingest()
        tables.append(sorted(site.stored("occurred_at", "visitor_id", "page")))
    assert tables[0] == tables[1]
    assert Counter((time.replace(tzinfo=None), page) for time, _, page in tables[0]) == Counter(
        (at(second), f"/{page}") for second, _, page in expected.elements()
    )


LOG = spread(60)
ARRIVALS = {
    "two servers, then their merge": [{"1.log": LOG[::2], "2.log": LOG[1::2]}, {"all.log": LOG}],
    "a hole, then the whole": [{"a.log": LOG[:20] + LOG[30:]}, {"a.log": LOG}],
    "the whole, then a hole": [{"a.log": LOG}, {"a.log": LOG[:20] + LOG[30:]}],
    "two servers under one name": [{"a.log": LOG[::2]}, {"a.log": LOG[1::2]}],
    "small files, then joined": [{f"{n}": LOG[n : n + 3] for n in range(0, 60, 3)}, {"all": LOG}],
    "joined newest first": [{"all": LOG[20:40] + LOG[:20]}, {"all": LOG[40:] + LOG[20:40]}],
}


@pytest.mark.parametrize("case", ARRIVALS)
def test_each_line_counts_once(site, case):
    arrive(site, *ARRIVALS[case])
    assert site.stored("page") == [f"/{n}" for n in range(60)]


def test_the_file_that_holds_most_of_an_instant_gives_its_order(site):
    visit = [line(5, page=f"/{page}") for page in "abc"]
    arrive(site, {"1.log": [line(0, 2), visit[2]], "2.log": [line(1, 2), *visit]})
    assert site.stored("page")[2:] == ["/a", "/b", "/c"]


def test_sources_do_not_share_their_rows(site):
    site.configure(f'[[sources]]\npaths = ["{site.logs}/shop*"]')
    arrive(site, {"shop.log": LOG[:5], "blog.log": LOG[1:5]})
    assert Counter(site.stored("source")) == {0: 5, 1: 4}


def test_an_edited_line_replaces_its_earlier_text_and_a_deleted_one_stays(site):
    edited = [*LOG[:9], line(9 * 40, 99, "/edited"), *LOG[11:]]
    summary = arrive(site, {"a.log": LOG}, {"a.log": edited})
    assert "logs/a.log: replaces 1 rows of its earlier text." in summary.notes
    assert site.stored("page") == ["/edited" if n == 9 else f"/{n}" for n in range(60)]


def test_a_log_that_is_masked_in_place_counts_once(site):
    arrive(site, {"a.log": LOG}, {"a.log": [line(n * 40, 0, f"/{n}") for n in range(60)]})
    assert len(site.stored("page")) == 60 and len(set(site.stored("address_id"))) == 1


def test_a_rotation_within_a_second_loses_no_lookalike(site):
    arrive(site, {"a.log": [line(0), line(100, 1)]}, {"a.log": [line(100, 2), line(200)]})
    assert len(site.stored("page")) == 4


def test_a_masked_copy_is_named_until_it_is_forgotten(site):
    masked = [line(n * 40, 200, f"/{n}") for n in range(60)]
    [note] = arrive(site, {"a.log": LOG}, {"masked.log": masked}).notes
    assert note.startswith("logs/masked.log seems to be a copy of logs/a.log")
    [stored] = read_record(site.project.store).notes_on(date(2026, 3, 11))
    assert (stored["kind"], stored["file"]) == ("masked_copy", "logs/masked.log")
    site.forget("masked.log")
    assert read_record(site.project.store).notes == []


def test_monitors_that_call_on_two_servers_are_no_masked_copy(site):
    calls = {f"{who}.log": [line(n, who, "/health") for n in range(30)] for who in (1, 2)}
    assert arrive(site, calls).notes == []


@pytest.mark.parametrize("names", [("a.csv", "a.csv"), ("a.csv", "b.csv")])
def test_exports_in_minutes_with_other_visitors_lose_nothing(site, names):
    for half, name in enumerate(names):
        rows = [row(n * 20, 2 * n + half, clock="%F %H:%M") for n in range(60)]
        assert arrive(site, {name: rows}).notes == []
    assert len(site.stored("page")) == 120


def test_an_export_that_gains_its_visitor_column_replaces_the_one_without(site):
    site.write("a.csv", "time,page\n", *(f"{at(n * 40)},/{n}\n" for n in range(60)))
    site.ingest()
    arrive(site, {"a.csv": spread(60, row)})
    assert site.stored("is_anonymous") == [False] * 60


def test_a_filter_that_is_added_reaches_rows_of_earlier_exports(site):
    rows = spread(10, row)
    arrive(site, {"a.csv": rows[:9]}, {"a.csv": rows[::-1]})
    site.configure(source="where = \"page in ('/0', '/9')\"")
    site.ingest()
    assert site.stored("page") == ["/0", "/9"]


def test_a_vanished_visitor_column_is_named(site):
    arrive(site, {"a.csv": spread(5, row)})
    site.write("b.csv", "time,ip,page\n", f"{at(9999)},192.0.2.1,/\n")
    assert "b.csv: has no column for the visitor" in site.ingest().notes[0]


def test_daily_exports_of_all_history_leave_old_days_alone_and_do_not_pile_up(site):
    rows, keys = spread(60, row), set()
    for count in range(30, 60, 5):
        arrive(site, {"all.csv": rows[count::-1]})
        parts = site.ledger.parts.where("day", date(2026, 3, 10))
        keys |= {part.key for part in parts if part.table_name == "requests"}
    assert len(site.stored("page")) == 56 and len(keys) == 1
    assert sum(part.rows for part in parts) == 3 * 15


@pytest.mark.parametrize("step", [1, -1])
def test_ga4s_daily_table_goes_before_its_intraday_table(site, step):
    def events(count, **more):
        page = [{"key": "page_location", "value": {"string_value": "https://a.example/"}}]
        common = {"event_name": "page_view", "user_pseudo_id": "1.1", "event_params": page}
        times = (1773136800000000 + n * 1234567 for n in range(count))
        return [json.dumps({"event_timestamp": time} | common | more) + "\n" for time in times]

    daily = events(9, traffic_source={"source": "google", "medium": "organic"})
    arrive(site, *[{"events_intraday.json": events(6)}, {"events.json": daily}][::step])
    assert ["google" in text for text in site.stored("properties")] == [True] * 9


@pytest.mark.parametrize(
    "source",
    ['cookie_name = "uid"', 'trusted_proxies = ["192.0.2.0/24"]', 'keep_parameters = ["id"]'],
)
def test_rows_of_logs_that_are_gone_are_known_under_other_settings(site, source):
    layout = (
        'log_format = \'$remote_addr - - [$time_local] "$request" $status $body_bytes_sent '
        '"$http_referer" "$http_user_agent" "$http_x_forwarded_for" "$http_cookie"\'\n'
    )
    lines = [
        line(n // 2, n % 2, "/?id=1")[:-1] + f' "198.51.100.{n}" "uid={n}"\n' for n in range(20)
    ]
    site.configure(source=layout)
    arrive(site, {"1.log": lines[::2], "2.log": lines[1::2]})
    for path in site.logs.iterdir():
        path.unlink()
    site.configure(source=layout + source)
    arrive(site, {"all.log": lines[3:]})
    assert len(site.stored("page")) == 20


def test_a_last_line_that_was_cut_gives_way_to_the_whole_one(site):
    rows = [row(0), row(1, page="/page")]
    arrive(site, {"a.csv": rows}, {"cut.csv": [rows[0], rows[1][:-3]]})
    assert site.stored("page") == ["/", "/page"]


def test_logs_that_lie_apart_in_time_are_not_compared(site, monkeypatch):
    monkeypatch.setattr(doubles, "open_database", None)
    stray = hit(day="2000-01-01")
    arrive(site, {"1.log": LOG[:5]}, {"2.log": [stray, *LOG[5:10]], "3.log": LOG[10:]})
    assert len(site.stored("page")) == 61


def test_a_commit_writes_only_the_pages_that_it_alters(site, monkeypatch):
    monkeypatch.setattr(ledger, "PAGE_ENTRIES", 5)
    arrive(site, {f"{n}.log": [each] for n, each in enumerate(LOG[:52])})
    before = site.ledger.page_keys
    arrive(site, {"late.log": [line(10**6)]})
    assert len(before) > 30 and len(site.ledger.page_keys - before) == 4
    assert intake.ingest(site.project).files_unchanged == 53
