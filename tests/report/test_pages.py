import json
import re
import shutil
from datetime import date, timedelta
from html.parser import HTMLParser

import pytest

from pipeline.report.charts import Series, band, bar_chart, line_chart
from pipeline.report.index import IndexDay, index_html
from pipeline.report.pages import group_words
from pipeline.report.wording import log_text
from tests.support import Site, hit, last_hit

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(re.sub("<style>.*</style>", "", page, flags=re.DOTALL))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def pages_of(site):
    return sorted((site.folder / "reports").glob("*.html"))


def assert_sound(site):
    for path in pages_of(site):
        page = Parsed(path.read_text())
        assert "script" not in page.tags
        assert not re.search(r"\b(None|nan|inf)\b", page.text), path.name
        assert path.stat().st_size < 2_000_000
        for link in page.links:
            is_anchor = link.startswith("#") and f'id="{link[1:]}"' in path.read_text()
            assert is_anchor or link == "data:," or (path.parent / link).is_file()


def test_pages_stand_alone_and_every_link_leads_somewhere(eventful):
    assert len(pages_of(eventful)) == 14
    assert_sound(eventful)


def test_log_text_stays_text(eventful):
    page = eventful.page("ordinary")
    assert "<b>xq7" not in page
    assert eventful.awkward_tag in Parsed(page).text
    assert f"/ → /{eventful.awkward_tag}" in Parsed(page).text


def test_text_stays_text_inside_charts():
    text = '"><em>&'
    lines = [Series(text, [(0, 0), (1, 1)]), Series(text, [(0, 1), (1, 0)], "dotted_line")]
    for chart in (
        line_chart(text, lines, x_title=text, x_ticks={0: text}, y_format=lambda _: text),
        bar_chart(text, [text], [1], y_title=text),
    ):
        assert "em" not in Parsed(chart).tags
        assert text in Parsed(chart).text


def test_lines_and_bands_break_at_a_gap():
    heights = [1, 2, None, 3, 4]
    spans = [(x, y, y and y + 1) for x, y in enumerate(heights)]
    for series in (Series("", list(enumerate(heights))), band("", spans)):
        strokes = re.findall('<path d="M[^H"]*"', line_chart("", [series]))
        assert len(strokes) == 2


def test_the_page_and_the_json_give_the_warehouse_s_figures(eventful):
    day, report = eventful.days["ordinary"], eventful.report("ordinary")
    [(landings, clicks)] = eventful.rows(
        "select count(*), count_if(clicked) from landings where day = ?", day
    )
    auc = eventful.value("select auc from metrics where day = ? and model = 'champion'", day)
    funnel = {name: stage["count"] for name, stage in report["traffic"]["funnel"].items()}
    assert funnel == {
        "lines": 1205 + clicks,
        "requests": 1205 + clicks,
        "pageviews": 1205 + clicks,
        "sessions": 1205,
        "people": 1200,
        "landings": landings,
        "clicks": clicks,
    }
    assert (report["click_rate"]["value"], report["auc"]["value"]) == (clicks / landings, auc)
    assert len(report["checks"]) == eventful.value("select count(*) from checks where day = ?", day)
    text = Parsed(eventful.page("ordinary")).text
    for shown in (f"{clicks / landings:.1%}", f"{auc:.3f}", *report["answers"].values()):
        assert shown in text
    for title in ("ROC curve", "Precision and recall", "Calibration", "Lift by decile"):
        assert title in text


def test_weeks_and_months_add_up_their_days(eventful):
    for name, first, last in (("2026-W10", "03-02", "03-08"), ("2026-03", "03-01", "03-31")):
        report = json.loads((eventful.folder / f"reports/{name}.json").read_text())
        days = f"day between '2026-{first}' and '2026-{last}'"
        click = report["goals"]["click"]
        assert [(click["landings"], click["reached"])] == eventful.rows(
            f"select count(*), count_if(clicked) from landings where {days}"
        )
        referrers = {row["name"]: row["landings"] for row in report["sources"]["referrer"]}
        assert referrers["google"] == eventful.value(
            f"select count(*) from landings where a_referrer = 'google.com' and {days}"
        )
        assert {row["page"]: row["exits"] for row in report["pages"]} == dict(
            eventful.rows(
                f"select exit_page, count(*) from sessions where bot_reason is null and {days} "
                "group by all"
            )
        )
    assert report["answers"]["data"].startswith("No. There is no data for 10 Mar.")
    assert report["faults"][0]["title"] == "6 Mar: The log “logs/south.log” is missing."


def test_a_refused_log_is_named_on_the_index_and_on_the_days_that_it_may_touch(site):
    site.write("a.log", hit(), hit(day="2026-03-11"), last_hit("2026-03-12"))
    site.call("run")
    site.write("a-2026-03-11.log", "not a log\n" * 50)
    site.call("run", status=1)
    assert "a-2026-03-11.log” could not be read" in (site.folder / "reports/index.html").read_text()
    report = json.loads((site.folder / "reports/2026-03-11.json").read_text())
    assert report["answers"]["data"].startswith("No. The log “logs/a-2026-03-11.log” could not")


def test_any_two_ranges_are_compared_and_bad_ones_refused(eventful, tmp_path):
    site = Site(shutil.copytree(eventful.folder, tmp_path / "copy"))
    ranges = "2026-03-02..2026-03-05", eventful.days["new mix"]
    landings, rate, value = site.json("compare", *ranges)
    assert (landings["before"], landings["after"], landings["verdict"]) == (4800, 1200, "noise")
    assert (rate["verdict"], rate["causes"][0]["kind"], value["after"]) == ("up", "mix", None)
    assert "(mix, " in site.call("compare", *ranges).stdout
    assert "compare-2026-03-02.." in (site.folder / "reports/index.html").read_text()
    assert_sound(site)
    for message, arguments in {
        "overlap": (ranges[0], "2026-03-05"),
        "is no range of days": (ranges[0], "last week"),
        "ends before": (ranges[0], "2026-03-09..2026-03-08"),
        "No day of 2025": (ranges[0], "2025-01-01"),
        "There is no goal": (*ranges, "--goal", "buy"),
    }.items():
        assert message in site.call("compare", *arguments, status=2).stderr


def test_log_text_neither_stretches_nor_turns_a_sentence():
    assert len(group_words([f"campaign={'x' * 110}"])) < 100
    assert log_text("/שלום") == "\u2066/שלום\u2069"


def test_the_index_shows_each_day_s_state_and_a_gap_for_the_missing_one(eventful):
    index = eventful.page()
    assert "9 complete, 1 missing, 1 provisional" in Parsed(index).text
    assert f"{eventful.days['no logs']}.html" not in index
    assert "The log “logs/south.log” is missing." in Parsed(index).text
    volume = index[index.index('aria-label="Landings by day"') :].partition("</svg>")[0]
    assert volume.count("<circle") == 9


def test_the_index_says_why_a_day_failed_and_keeps_one_row_for_a_run_of_missing_days():
    days = [IndexDay(date(2026, 3, n), "missing", "no requests", None) for n in (1, 2, 3)]
    old = {"landings": 7777, "answers": {"data": "Yes."}}
    days.append(IndexDay(date(2026, 3, 4), "failed", "<em>sessions</em> failed its checks", old))
    page = Parsed(index_html(days, ""))
    assert "1 day failed to build. <em>sessions</em> failed its checks" in page.text
    assert "1 to 3 Mar" in page.text
    assert "is out of date" in page.text
    assert "7,777" not in page.text
    assert "Yes." not in page.text


def test_reports_are_rewritten_to_the_same_bytes_and_else_left_alone(eventful, tmp_path):
    copy = Site(shutil.copytree(eventful.folder, tmp_path / "copy"))
    shutil.rmtree(copy.folder / "reports")
    shutil.rmtree(copy.folder / "warehouse/versions/totals")
    copy.call("run")
    for original in (eventful.folder / "reports").glob("[!.]*"):
        assert (copy.folder / "reports" / original.name).read_bytes() == original.read_bytes()
    written = [page.stat().st_mtime_ns for page in pages_of(copy)]
    copy.call("run")
    assert [page.stat().st_mtime_ns for page in pages_of(copy)] == written


def test_odd_days_are_described_and_a_settled_day_stops_being_provisional(site):
    def answers(day):
        return json.loads((site.folder / f"reports/2026-03-{day}.json").read_text())["answers"]

    for day in ("2026-03-10", "2026-03-11"):
        lines = [hit(ip=f"192.0.2.{n}", day=day) for n in (1, 2, 3)]
        site.write(f"access-{day}.log", *lines, last_hit(day))
    site.call("run")
    assert "none to judge yet" in answers(10)["model"]
    assert "no earlier day" in answers(10)["change"]
    assert "provisional</span>" in (site.folder / "reports/2026-03-11.html").read_text()
    assert_sound(site)

    site.write("access-2026-03-12.log", last_hit("2026-03-12"))
    site.call("run")
    assert "provisional</span>" not in (site.folder / "reports/2026-03-11.html").read_text()
    assert "too quiet to tell" in answers(11)["data"]
    assert "could not be judged" in answers(12)["model"]
    assert "2 complete, 1 provisional" in (site.folder / "reports/index.html").read_text()
    assert_sound(site)


def test_the_first_minutes_of_a_day_are_compared_with_nothing(site):
    lines = [hit(ip=f"192.0.2.{n}") for n in (1, 2, 3)]
    site.write("access.log", *lines, hit("00:05:00", day="2026-03-11"))
    site.call("run")
    report = json.loads((site.folder / "reports/2026-03-11.json").read_text())
    assert report["answers"]["change"] == "It is too early to tell."
    assert report["landings"]["verdict"] == "unknown"
    assert_sound(site)


def test_an_expired_day_keeps_its_totals_and_its_report_but_nothing_of_one_visit(site):
    old, new = (str(date.today() - timedelta(days=age)) for age in (40, 2))
    for day in (old, new):
        lines = [hit(page="/oolong", ip=f"192.0.2.{n}", day=day) for n in (1, 2, 3)]
        lone = {"ip": "192.0.2.9", "day": day, "referrer": f"https://lone{day}.example/"}
        lines += [hit(f"11:00:{n}0", f"/lone{day}-{n % 2}", **lone) for n in range(6)]
        site.write(f"access-{day}.log", *lines, last_hit(day))
    site.call("run")
    assert f"/lone{old}" in (site.folder / f"reports/{old}.html").read_text()
    site.configure("[privacy]\nretention_days = 30")
    site.call("run")
    assert "/oolong" in (site.folder / f"reports/{old}.html").read_text()
    kept = [*site.folder.glob("reports/[!.]*"), *site.folder.glob("warehouse/versions/*totals/*")]
    assert [path.name for path in kept if f"lone{old}".encode() in path.read_bytes()] == []
    [landings, *_] = site.json("compare", old, new)
    assert (landings["before"], landings["after"]) == (4, 4)
    report = json.loads((site.folder / f"reports/{new}.json").read_text())
    assert report["previous_day"] == old
    index = Parsed((site.folder / "reports/index.html").read_text())
    assert "1 expired" in index.text
    assert f"{old}.html" in index.links


@pytest.mark.browser
@pytest.mark.parametrize("width", [360, 1200])
def test_a_browser_shows_the_pages_with_no_error_request_or_overflow(eventful, width):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
        )
        page = browser.new_page(viewport={"width": width, "height": 800})
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        for path in pages_of(eventful):
            page.goto(path.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path.name
            assert page.locator("svg.chart").first.bounding_box()["height"] > 100
    assert requests == [path.as_uri() for path in pages_of(eventful)]
    assert complaints == []
