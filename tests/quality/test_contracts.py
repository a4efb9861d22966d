from datetime import date

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from open_data_contract_standard.model import OpenDataContractStandard

from pipeline.errors import UsageError
from pipeline.quality.checks import check_table
from pipeline.quality.results import CheckError
from pipeline.quality.rules import OPERATORS, OPTIONS, check_rules
from pipeline.resources import CONTRACTS
from pipeline.settings import Settings
from pipeline.warehouse.contracts import contract, read_contract, table_names
from pipeline.warehouse.odcs import Options, Quality

TEMPLATE = """
schema:
  - name: things
    description: Things.
    dataGranularityDescription: One row per thing.
    properties:
      - {{ name: x, physicalType: "{kind}", description: A value., {column} }}
    {table}
"""


@pytest.fixture
def check(tmp_path):
    def check_values(values, kind="bigint", column="", table="", name="x"):
        path = tmp_path / "things.yaml"
        path.write_text(TEMPLATE.format(kind=kind, column=column, table=table))
        things = read_contract(path)
        rows = pa.table({name: pa.array(values, things.schema.field("x").type)})
        pq.write_table(rows, file := tmp_path / "day [1].parquet")
        return check_table(duckdb.connect(), things, [file], Settings())

    return check_values


def quality(limit, query="select sum(x) from {object}", severity="warning"):
    keys = f"name: total, type: sql, severity: {severity}, description: units, query: '{query}'"
    return f"quality: [{{ {keys}, {limit} }}]"


def option(text):
    return f"logicalTypeOptions: {{ {text} }}"


@pytest.mark.parametrize("table", table_names())
def test_each_contract_is_valid_odcs_and_its_rules_run(table):
    document = yaml.safe_load((CONTRACTS / f"{table}.yaml").read_text())
    assert OpenDataContractStandard.model_validate(document).name == table
    results = check_rules(duckdb.connect(), contract(table), contract(table).empty_query)
    assert not [result for result in results if result.blocking and not result.passed]


@pytest.mark.parametrize(
    ("kind", "rule", "good", "bad"),
    [
        ("bigint", "required: true", [1], None),
        ("bigint", "unique: true", [1, None, None], 1),
        ("bigint", "primaryKey: true", [1, 2], 2),
        ("bigint", "enum: [{ value: 1 }]", [1, None], 2),
        ("varchar", "enum: [{ value: it's }]", ["it's"], "its"),
        ("bigint", option("minimum: 0"), [0, None], -1),
        ("bigint", option("maximum: 0"), [0], 1),
        ("double", option("maximum: 0.5"), [0.5], float("nan")),
        ("date", option("minimum: 2026-01-01"), [date(2026, 1, 1)], date(2025, 12, 31)),
        ("bigint", option("exclusiveMinimum: 0"), [1], 0),
        ("bigint", option("exclusiveMaximum: 0"), [-1], 0),
        ("double", option("multipleOf: 0.01"), [0.07, 19.99], 0.075),
        ("varchar", option("minLength: 2"), ["ab"], "é"),
        ("varchar", option("maxLength: 2"), ["éé"], "abc"),
        ("varchar", option("pattern: '^/\\w{1,3}'"), ["/a b", None], "a/b"),
        ("varchar[]", option("minItems: 1"), [["a"]], []),
        ("varchar[]", option("maxItems: 1"), [["a"]], ["a", "b"]),
        ("varchar[]", option("uniqueItems: true"), [["a", "b"]], ["a", "a"]),
        (
            "bigint",
            quality("mustBe: 0", "select count_if({property} = 7) from {object};", "error"),
            [1],
            7,
        ),
    ],
)
def test_each_rule_of_a_column_passes_good_rows_and_stops_one_bad_row(check, kind, rule, good, bad):
    assert [result.passed for result in check(good, kind, rule)] == [True]
    with pytest.raises(CheckError, match=r"things failed its checks\. (x .*|total): 1 "):
        check([*good, bad], kind, rule)


@pytest.mark.parametrize(
    ("limit", "passing"),
    [
        ("mustBe: 2", [2]),
        ("mustNotBe: 2", [1, 3, 4]),
        ("mustBeGreaterThan: 2", [3, 4]),
        ("mustBeGreaterOrEqualTo: 2", [2, 3, 4]),
        ("mustBeLessThan: 2", [1]),
        ("mustBeLessOrEqualTo: 2", [1, 2]),
        ("mustBeBetween: [2, 3]", [2, 3]),
        ("mustNotBeBetween: [2, 3]", [1, 4]),
        ("mustBeGreaterThan: 1, mustBeLessThan: 3", [2]),
    ],
)
def test_each_operator(check, limit, passing):
    assert [n for n in (1, 2, 3, 4) if check([n], table=quality(limit))[0].passed] == passing


def test_every_key_that_is_accepted_has_a_rule():
    assert {field.alias for field in Options.model_fields.values()} == set(OPTIONS)
    assert {key for key in Quality.model_fields if key.startswith("must")} == set(OPERATORS)


def test_a_warning_says_what_was_measured_and_blocks_nothing(check):
    [warning] = check([1200], table=quality("mustBeBetween: [1, 5]"))
    assert warning.detail == "units: it gave 1,200, and must be between 1 and 5"
    assert (warning.passed, warning.blocking, warning.observed) == (False, False, 1200)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"column": "uniqe: true"}, r"properties\.x: 'uniqe' is not .* did you mean 'unique'"),
        ({"column": option("format: email")}, r"x\.logicalTypeOptions: 'format' is not a key"),
        ({"column": "relationships: []"}, "x: 'relationships' is not a key that is enforced"),
        ({"column": "required: sometimes"}, r"x\.required: Input should be a valid boolean"),
        ({"column": "unique: true, unique: false"}, "line 7: 'unique' is repeated"),
        ({"column": "]"}, "while parsing"),
        ({"kind": "varchar", "column": option("pattern: '('"), "values": ["a"]}, r"x\.pattern: "),
        ({"column": option("maxLength: 3")}, r"x\.maxLength: Binder Error"),
        ({"kind": "bigin"}, "physicalType: .*bigin"),
        ({"table": quality("mustBeAbove: 1")}, r"quality\.total: 'mustBeAbove' is not a key"),
        ({"table": quality("")}, r"quality\.total: say what the query must give"),
        ({"table": quality("mustBeBetween: [2, 1]")}, "smaller number first"),
        ({"table": quality("mustBe: 0", severity="fatal")}, r"total\.severity: Input should be"),
        ({"table": "quality: [{ name: n, type: text }]"}, r"n\.type: Input should be 'sql'"),
        ({"table": quality("mustBe: 0", "select y from {object}")}, r'total\.query: .*"y"'),
        ({"table": quality("mustBe: 0", "selec 1 2")}, r"total\.query: Parser Error"),
        ({"table": quality("mustBe: 0", "select x from {object}")}, r"total\.query: .*one row"),
        ({"table": quality("mustBe: 0", "select chr(97)")}, r"total\.query: Conversion Error"),
    ],
)
def test_a_mistake_is_refused_by_file_and_key(check, mistake, message):
    with pytest.raises(UsageError, match=rf"things\.yaml: .*{message}"):
        check(**{"values": [1, 2]} | mistake)


def test_columns_must_be_those_of_the_contract(check):
    with pytest.raises(CheckError, match=r"Missing: x \(int64\).*contract: ip \(int64\)"):
        check([1], name="ip")


def test_a_table_that_is_not_checked_can_have_no_rules(tmp_path):
    path = tmp_path / "files.yaml"
    path.write_text(TEMPLATE.format(kind="bigint", column="unique: true", table=""))
    with pytest.raises(UsageError, match=r"files\.yaml: x\.unique: this table is not checked"):
        read_contract(path)
