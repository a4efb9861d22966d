import csv
import io
import json
import random
from datetime import UTC, datetime

import polars as pl
import pytest

from pipeline.delimited import read_delimited
from pipeline.errors import DataError, UsageError
from pipeline.ingest import streams

AT = datetime(2026, 3, 14, 14, 5, 9, tzinfo=UTC)
HEADER = "time,visitor,page\n"
AMSTERDAM = 'timezone = "Europe/Amsterdam"'


def test_spellings_of_one_instant(site):
    seconds = int(AT.timestamp())
    spellings = [
        *("2026-03-14T14:05:09Z", "2026-03-14 15:05:09", "2026-03-14T09:05:09.000-05:00"),
        *("2026-03-14 14:05:09.000000 UTC", "2026/3/14 15:05:09", "2026-03-14 19:35:09+0530"),
        *("14.03.2026 15:05:09", "14/03/2026 15:05:09", "3/14/26 3:05:09 PM", "20260314150509"),
        *("Sat, 14 Mar 2026 14:05:09 GMT", "March 14, 2026 3:05:09 pm", "14-Mar-26 15:05:09"),
        *("14/Mar/2026:15:05:09 +0100", "2026-03-14 14:05:09+00", "46095.62857638889"),
        *(seconds * 10**power for power in (0, 3, 6, 9)),
        f"{seconds}.0",
    ]
    rows = [f'"{time}",v,/\n' for time in spellings]
    for first in (0, 1, 13):
        times = site.read(HEADER, rows[first], *rows, settings=AMSTERDAM)["occurred_at"]
        assert times.to_list() == [AT] * (len(rows) + 1)


def test_what_is_no_instant_is_rejected(site):
    times = ["2026-03-14", "1.7735E+15", "2026-02-30 10:00:00", "0", "-5", "2026-03-29 02:30:00"]
    site.configure(AMSTERDAM)
    site.write("a.csv", HEADER, *(f"{time},v,/\n" for time in [AT, *times]))
    assert site.ingest().rejected == len(times)


def test_day_or_month_first_is_never_guessed(site):
    row = "03/04/2026 10:00,v,/\n"
    with pytest.raises(DataError, match=r"03/04/2026.*date_order"):
        site.read(HEADER, row)
    assert site.read(HEADER, row, source='date_order = "mdy"')["day"][0].month == 3
    assert site.read(HEADER, row, "13/04/2026 10:00,v,/\n")["day"][0].month == 4


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffTIME;Visitor;Page\r\n{at};v;/a,b\r\n;;\r\n",
        'Export of views,,\n\ntime,visitor,page\n{at},v,"/a,b"',
        "sep=|\ntime|visitor|page\n{at} | v | /a,b\n",
        "time\tvisitor\tpage\t\r{at}\tv\t/a,b\t\r",
        'page, visitor, time\n"/a,b" , v, {at}\npage,visitor,time\n',
        "date;time;visitor;page\n14.03.2026;14:05:09;v;/a,b\n",
    ],
)
def test_a_table_as_people_save_it(site, text):
    site.write("a.csv", text.format(at=AT))
    assert site.ingest().rejected == 0
    assert site.stored("occurred_at", "page") == [(AT, "/a,b")]


def test_any_cell_survives_across_blocks(site, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(streams, "HEAD_BYTES", 2000)
    chance = random.Random(0)
    notes = ["<" + "".join(chance.choices('ab ,"\n#é', k=6)) + ">" for _ in range(300)]
    text = io.StringIO()
    csv.writer(text).writerows([["time", "page", "note"], *([AT, "/", note] for note in notes)])
    requests = site.read(text.getvalue(), source='attributes = ["note"]')
    stored = [json.loads(each)["note"] for each in requests["properties"]]
    assert stored == [note.replace("\n", "%0A") for note in notes]


def test_a_broken_row_costs_no_other(site):
    rows = ['v,"/open', "v,/1", 'v,/5" disk', "v,/x,extra", "v", "v,/2", 'v,"/3"']
    site.write("a.csv", HEADER, *(f"{AT},{row}\n" for row in rows))
    site.ingest()
    assert site.stored("page") == ["/1", '/5" disk', "/2", "/3"]
    assert site.stored("line_number", table="rejects") == [2, 5, 6]


def test_a_broken_json_line_costs_no_other(site):
    good = json.dumps({"time": str(AT), "visitor": 7, "page": "/"})
    late = json.dumps({"time": AT.timestamp(), "visitor": "7", "page": "/", "referrer": "/r"})
    deep = '{"a":' + "[" * 5000 + "]" * 5000 + "}"
    lines = [good, deep, '{"a":}', "", "[1]", *[good] * 300, late]
    site.write("a.jsonl", *(line + "\n" for line in lines))
    assert site.ingest().accepted == 302
    assert site.stored("line_number", table="rejects") == [2, 3, 5]
    assert len(set(site.stored("visitor_id"))) == 1 and site.stored("referrer")[-1] == "/r"


def test_columns_change_between_files_and_kinds(site):
    site.configure(
        AMSTERDAM,
        'columns = { time = "at", visitor = ["who", "person.id"] }\nattributes = ["plan"]\n'
        "where = \"event = 'view' and seconds >= 10\"",
    )
    site.write(
        "a.csv",
        "at,who,url,event,seconds,plan\n",
        *(f"{AT},7,/csv,{rest},free\n" for rest in ("view,10", "view,9", "buy,50")),
    )
    row = {"person": {"id": 7}, "event": "view", "seconds": 11}
    site.write("b.jsonl", json.dumps(row | {"at": str(AT), "url": "/json"}) + "\n")
    typed = row | {"at": datetime(2026, 3, 14, 15, 5, 9), "url": "/parquet", "plan": 2.0}
    pl.DataFrame([typed]).write_parquet(site.logs / "c.parquet")
    assert not site.ingest().errors
    assert sorted(site.stored("page", "properties")) == [
        ("/csv", '{"plan":"free"}'),
        ("/json", None),
        ("/parquet", '{"plan":"2"}'),
    ]
    assert len(set(site.stored("visitor_id", "occurred_at"))) == 1


def test_a_wrong_condition_is_named(site):
    with pytest.raises(UsageError, match="SQL condition"):
        site.read(HEADER, f"{AT},v,/\n", source='where = "page = = 1"')
    with pytest.raises(DataError, match="no column 'event'"):
        site.read(HEADER, f"{AT},v,/\n", source="where = \"event = 'view'\"")


def test_rows_without_identity_do_not_fuse(site):
    rows = (f"{AT},{who},/\n" for who in ["", "", "NULL", "NULL", "undefined", "undefined"])
    assert site.read(HEADER, *rows)["visitor_id"].n_unique() == 6


def test_tracker_fields_without_their_unique_ids(site):
    parameters = {"jv": 1, "idp": "223041", "re": "1583x708", "ref": "http://a.example/?u=me"}
    requests = site.read(
        "dttm\tip\tuser_agent\tpage\tscreen\tparameters\n",
        f"{AT}\t192.0.2.1\tMozilla/5.0+(X11;+Linux)\tindex\t1600x900\t{json.dumps(parameters)}\n",
    )
    assert requests.select("page", "user_agent").row(0) == ("index", "Mozilla/5.0 (X11; Linux)")
    expected = {"jv": "1", "re": "1583x708", "ref": "http://a.example/", "screen": "1600x900"}
    assert json.loads(requests["properties"][0]) == expected


def test_any_table_under_a_title():
    table = read_delimited("Prices\r\n\r\nprice;zip\r\n1,5;012\r\n;\r\n7;\r\n", "prices.csv")
    assert table.to_dict(as_series=False) == {"price": ["1,5", "7"], "zip": ["012", None]}
