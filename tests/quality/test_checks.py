from datetime import UTC, date, datetime

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from open_data_contract_standard.model import OpenDataContractStandard

from pipeline.quality.checks import CheckError, check_table
from pipeline.resources import CONTRACTS
from pipeline.settings import Settings
from pipeline.warehouse.contracts import contract, table_names

NOON = datetime(2026, 3, 10, 12, tzinfo=UTC)
SESSION = {
    "day": date(2026, 3, 10),
    "visitor_id": 1,
    "started_at": NOON,
    "ended_at": NOON,
    "pageview_count": 1,
    "pages": ["/"],
    "is_landing": True,
    "entry_page": "/",
    "exit_page": "/",
}


@pytest.fixture
def check(tmp_path):
    def check_sessions(*changes, edit=lambda table: table):
        rows = [SESSION | {"session_id": n} | change for n, change in enumerate(changes)]
        table = pa.Table.from_pylist(rows, contract("sessions").schema)
        pq.write_table(edit(table), tmp_path / "day.parquet")
        return check_table(
            duckdb.connect(), contract("sessions"), [tmp_path / "day.parquet"], Settings()
        )

    return check_sessions


@pytest.mark.parametrize("table", table_names())
def test_each_contract_is_valid_odcs(table):
    document = yaml.safe_load((CONTRACTS / f"{table}.yaml").read_text())
    assert OpenDataContractStandard.model_validate(document).name == table
    assert all(column.description for column in contract(table).columns)


def test_sound_rows_and_empty_days_pass(check):
    assert {result.passed for result in check({}, {}) + check()} == {True}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"visitor_id": None}, "visitor_id is never null: 2 rows"),
        ({"pageview_count": 0}, "pageview_count is at least 1: 2 rows"),
        ({"session_id": 0}, "session_id is unique: 2 rows"),
        ({"clicked": True}, "clicked needs a second page view: 2 sessions"),
    ],
)
def test_a_blocking_failure_names_the_column_and_the_count(check, change, message):
    with pytest.raises(CheckError, match=message):
        check({}, change, change)


def test_a_warning_is_returned_and_blocks_nothing(check):
    [warning] = [result for result in check({"bot_reason": "rate"}) if not result.passed]
    assert (warning.expectation, warning.blocking) == ("some sessions are people", False)


def test_columns_must_be_those_of_the_contract(check):
    with pytest.raises(CheckError, match=r"Missing: host \(string\).*contract: ip \(string\)"):
        check({}, edit=lambda table: table.rename_columns({"host": "ip"}))
