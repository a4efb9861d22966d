"""An erased visitor stays out, whatever changes. Only the record is looked at here."""

import shutil

import numpy as np
import pytest

from pipeline.errors import DataError
from pipeline.ingest.erased import Sieve
from pipeline.privacy.erasure import order_erasure
from pipeline.privacy.subjects import find_subject
from pipeline.warehouse.ledger import Log
from pipeline.warehouse.tombstones import Tombstones
from tests.cleaning.support import KEY, records_of
from tests.record.test_doubles import arrive, at, line
from tests.safety.contents import files_holding

LAYOUT = (
    'log_format = \'$remote_addr - - [$time_local] "$request" $status $body_bytes_sent '
    '"$http_referer" "$http_user_agent" "$http_x_forwarded_for" "$http_cookie"\'\n'
)
PROXY, UID = 'trusted_proxies = ["192.0.2.0/24"]\n', 'cookie_name = "uid"\n'


def proxied(second, who, page):
    return line(second, 1, page)[:-1] + f' "198.51.100.{who}" "uid=u{who}; sid=s{who}"\n'


def erase(site, kind="visitor", text=None):
    ids = dict(site.stored("page", "visitor_id"))
    subject = find_subject(site.project, kind, text or str(ids["/theirs"]))
    order_erasure(site.project, [subject.tombstones])
    site.ingest()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PROXY, PROXY + UID),
        (PROXY + UID, PROXY),
        (UID, 'cookie_name = "sid"'),
        (UID, PROXY),
    ],
)
def test_old_and_new_lines_stay_out_under_other_settings(site, before, after):
    site.configure(source=LAYOUT + before)
    arrive(site, {"a.log": [proxied(0, 7, "/theirs"), proxied(0, 8, "/"), proxied(9, 8, "/")]})
    erase(site)
    site.configure(source=LAYOUT + after)
    arrive(site, {"b.log": [proxied(99, 7, "/theirs"), proxied(99, 8, "/")]})
    assert site.stored("page") == ["/"] * 3


@pytest.mark.parametrize("before", [PROXY, UID])
def test_those_whom_other_settings_fuse_with_them_stay(site, before):
    site.configure(source=LAYOUT + before)
    arrive(site, {"a.log": [proxied(0, 7, "/theirs"), proxied(0, 8, "/"), proxied(9, 8, "/")]})
    erase(site)
    arrive(site, {"b.log": [proxied(99, 8, "/"), proxied(99, 7, "/theirs")]})
    site.configure(source=LAYOUT)
    site.ingest()
    assert site.stored("page") == ["/"] * 3


@pytest.mark.parametrize("column", ["cookie_id", "session_id", "customer"])
@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo"])
def test_they_stay_out_when_their_column_is_renamed(site, column, zone):
    rows = [f"{at(0)},ana,/theirs\n", f"{at(0)},bo,/\n"]
    site.write("a.csv", "time,user_id,page\n", *rows)
    site.ingest()
    erase(site, text="ana")
    site.configure(f'timezone = "{zone}"')
    site.write("a.csv", f"time,{column},page\n", *rows)
    site.ingest()
    assert set(site.stored("page")) == {"/"}


def test_repeats_of_their_rows_go_too(site):
    lines = [line(0, 7, "/theirs"), line(1), line(2, 7, "/theirs")]
    arrive(site, {"a.log": lines, "b.log": lines[::-1]})
    site.call("erase", "--ip", "192.0.2.7", "--yes")
    assert files_holding(site, "/theirs") == []
    site.forget("a.log")
    assert site.stored("page") == ["/"]


@pytest.mark.parametrize("mishap", ["moved", "restored", "old ledger"])
def test_they_stay_out_of_a_warehouse_that_is_made_again_or_restored(site, tmp_path, mishap):
    warehouse, backup = site.folder / "warehouse", tmp_path / "backup"
    arrive(site, {"a.log": [line(0, 7, "/theirs"), line(1)]})
    shutil.copytree(warehouse, backup)
    arrive(site, {"b.log": [line(50, 7, "/theirs"), line(51)]})
    if mishap == "old ledger":
        shutil.copy(backup / "ledger.json", warehouse)
    erase(site)
    if mishap != "old ledger":
        shutil.rmtree(warehouse)
    if mishap == "restored":
        backup.rename(warehouse)
    site.call("run")
    assert site.stored("page") == ["/", "/"]
    assert files_holding(site, "/theirs") == []


def test_one_copy_of_the_tombstones_is_enough_and_none_stops_the_ingest(site):
    copies = site.folder / "warehouse/tombstones.json", site.folder / "clicksift.tombstones"
    arrive(site, {"a.log": [line(0, 7, "/theirs"), line(1)]})
    erase(site)
    for copy in copies:
        copy.write_text('{"ids": [')
        arrive(site, {f"{copy.suffix}.log".lstrip("."): [line(9, 7, "/theirs")]})
    assert site.stored("page") == ["/"]
    for copy in copies:
        copy.unlink()
    with pytest.raises(DataError, match="erased visitors could return"):
        site.ingest()


def test_a_tombstone_of_format_1_still_holds():
    records = records_of(
        {"ip": "192.0.2.1", "cookie": "c1", "user_agent": "App/1 (ann@mail.example)"},
        {"ip": "2001:db8::1", "user_agent": "A/1"},
        {"ip": "192.0.2.1"},
    )
    # The ids that format 1 gave the first two under the same key.
    sieve = Sieve(KEY, "UTC", Tombstones({8199393114871639534, 3420886696701925869}))
    assert sieve.erased(records, np.arange(3), Log(0, "", "", "", 0)).tolist() == [
        True,
        True,
        False,
    ]
