import gzip
import json

import pytest
from click.testing import CliRunner

from pipeline.cli import main
from pipeline.next_page import files

CLEAN = b"a b c\na b\nlonely\nb c a b\n"


@pytest.fixture
def evaluate(tmp_path):
    def call(content, *options):
        (path := tmp_path / "visits.txt").write_bytes(content)
        roles = [f"--{role}={path}" for role in ("train", "heldout", "test")]
        return CliRunner().invoke(
            main, ["next-page", "evaluate", *roles, "--format=json", *options]
        )

    return call


def test_each_model_gets_a_row(evaluate):
    rows = json.loads(evaluate(CLEAN).stdout)
    models = ["most_popular", "ngram", "set_covering", "compositional", "champion"]
    assert [row["model"] for row in rows] == models
    # Nine pages and three ends, of which four are b.
    assert (rows[0]["cases"], rows[0]["top1"]) == (12, pytest.approx(4 / 12))


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(CLEAN, mtime=0),
        b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b" \r\n\r\n"),
        CLEAN.replace(b" ", b"\t"),
        CLEAN.replace(b" ", b", "),
        b'"a";"b";"c";\na;b;;\nlonely;;;\nb;c;a;b',
        CLEAN.replace(b"c", b"c,d"),
    ],
)
def test_files_as_people_save_them_give_the_same_result(evaluate, content):
    assert json.loads(evaluate(content).stdout) == json.loads(evaluate(CLEAN).stdout)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a\nb\n", "one page only"),
        (b"a b\ncaf\xe9 b\n", "line 2: not UTF-8"),
        (gzip.compress(CLEAN, mtime=0)[:-10], "damaged"),
        (gzip.compress(b"a b\n" * 300_000, mtime=0), "1 MB of text at most"),
    ],
    ids=range(5),
)
def test_bad_files_are_named_with_the_cause(evaluate, monkeypatch, content, message):
    monkeypatch.setattr(files, "MAX_BYTES", 1 << 20)
    result = evaluate(content)
    assert result.exit_code == 1
    assert "visits.txt" in result.stderr
    assert message in result.stderr


@pytest.mark.parametrize("option", ["--order=1", "--max-pages=0", "--max-pages=1000000"])
def test_limits_out_of_range_are_a_wrong_call(evaluate, option):
    assert evaluate(CLEAN, option).exit_code == 2
