import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

from pipeline import sample_patterns
from pipeline.cli import main
from pipeline.patterns import transaction_files
from tests.patterns.reference import exact_law, fits


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    table = pl.DataFrame(
        {"os": random.choice(["mac", "linux"], 600), "age": random.integers(0, 5, 600)}
    ).with_columns(Clicked=(pl.col("os") == "mac") & (pl.col("age") == 3))
    table.write_csv("visits.csv")
    table.write_parquet("visits.parquet")
    rows = [" ".join(f"{k}={v}".lower() for k, v in row.items()) for row in table.to_dicts()]
    for name, text in {
        "visits.dat": "\n".join(rows),
        "empty.dat": "\n \n",
        "empty.csv": "a,b\n",
        "one.csv": "a,b\n1,x\n2,x\n",
        "twins.csv": "a,b\n1,x\n2,x\n2,y\n1,y\n",
        "commas.txt": "whole milk,eggs\nbread,eggs\n",
        "broken.dat.gz": "a b",
        "a.xlsx": "",
    }.items():
        Path(name).write_text(text)
    Path("wide.dat").write_text("a b\n", encoding="utf-16")
    return table


def run(command):
    result = CliRunner().invoke(main, [*command.split(), "--format", "json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("measure", ["frequency", "area", "discriminativity"])
def test_untidy_files_are_drawn_exactly(measure, monkeypatch):
    monkeypatch.setattr(transaction_files, "CHUNK_BYTES", 8)
    Path("p.dat.gz").write_bytes(gzip.compress("\ufeffa b  é\r\n\r\n a a a a\td \nb\ré".encode()))
    Path("n.txt").write_text("a b\n\né d\n")
    rivals = "--negatives n.txt" * (measure == "discriminativity")
    drawn = run(f"sample p.dat.gz --measure {measure} --count 5000 --shards 3 {rivals}")
    law = exact_law(measure, ["abé", "ad", "b", "é"], ["ab", "éd"])
    assert fits([tuple(row["items"]) for row in drawn], law)


@pytest.mark.parametrize("seed", range(3))
def test_files_shards_and_lists_give_the_same_draws(seed, monkeypatch):
    monkeypatch.setattr(transaction_files, "CHUNK_BYTES", 700)
    random = np.random.default_rng(seed)
    words = ["w" * int(length) + str(n) for n, length in enumerate(random.integers(0, 90, 30))]
    records = [random.choice(words, size).tolist() for size in random.integers(1, 12, 400)]
    Path("r.dat").write_text("\n".join(map(" ".join, records)))
    expected = sample_patterns(records, 50, seed=seed)
    assert expected == sample_patterns("r.dat", 50, seed=seed)
    assert expected == sample_patterns(Path("r.dat"), 50, seed=seed, shards=5)


def test_items_may_hold_spaces_when_commas_part_them():
    drawn = run("sample commas.txt --separator , --max-length 1")
    assert {row["items"][0] for row in drawn} == {"whole milk", "eggs", "bread"}


def test_frames_are_sampled_for_either_class():
    columns = {"os": ["mac", "mac", "linux", "linux"], "y": [1.0, 1.0, 0.0, None]}
    for frame in (pd.DataFrame(columns), pl.DataFrame(columns)):
        assert sample_patterns(frame, 2, label="y=1") == [("os=mac",)] * 2
        assert sample_patterns(frame, 2, label="y=1", invert=True) == [("os=linux",)] * 2
        assert sample_patterns(frame[:2], 1, negatives=frame[2:], ignore=["y"]) == [("os=mac",)]


@pytest.mark.parametrize("options", ["", "--quality wracc", "--no-beam --shortening random"])
@pytest.mark.parametrize("name", ["visits.csv", "visits.parquet", "visits.dat"])
def test_mine_finds_the_rule(files, name, options):
    best = run(f"mine {name} --label clicked=TRUE {options}")[0]
    assert set(best["items"]) == {"os=mac", "age=3"}
    assert (best["positives"], best["negatives"]) == (files["Clicked"].sum(), 0)
    assert best["lift"] == pytest.approx(1 / files["Clicked"].mean())


@pytest.mark.parametrize("name", ["visits.csv", "visits.dat"])
def test_the_label_and_ignored_columns_never_appear(name):
    found = run(f"mine {name} --label clicked=true --invert --ignore age")
    assert [row["items"] for row in found] == [["os=linux"]]


def test_mine_says_so_when_nothing_stands_out():
    call = ["mine", "visits.csv", "--label", "os=mac", "--ignore", "clicked", "--format", "json"]
    result = CliRunner().invoke(main, call)
    assert json.loads(result.stdout) == [] and "No pattern stands out" in result.stderr


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("sample empty.dat", 1, "no records"),
        ("sample empty.csv", 1, "no records"),
        ("sample visits.dat --negatives empty.dat", 1, "no negative"),
        ("sample visits.dat --negatives visits.dat", 1, "same records"),
        ("sample visits.dat --count 1000000000000", 2, "1,000,000"),
        ("sample visits.dat --max-length 0", 2, "at least 1"),
        ("sample visits.dat --measure discriminativity", 2, "two classes"),
        ("sample visits.dat --invert", 2, "no other class"),
        ("sample visits.csv --negatives one.csv", 1, "only one of the two tables"),
        ("sample visits.csv --negatives visits.dat", 2, "both be tables"),
        ("sample visits.csv --bins 1", 2, "bins must be"),
        ("sample commas.txt", 1, "--separator ','"),
        ("sample wide.dat", 1, "UTF-8"),
        ("sample broken.dat.gz", 1, "gzip"),
        ("sample a.xlsx", 2, ".parquet"),
        ("mine visits.csv", 2, "--label"),
        ("mine visits.csv --label clicked", 2, "COLUMN=VALUE"),
        ("mine visits.csv --label clikced=true", 2, "'Clicked'"),
        ("mine visits.csv --label os=windows", 2, "'linux'"),
        ("mine visits.dat --label os=bsd", 2, "no item"),
        ("mine empty.dat --label a", 1, "no records"),
        ("mine one.csv --label b=x", 1, "only one class"),
        ("mine twins.csv --label b=x", 1, "same records"),
        ("mine twins.csv --label b=x --ignore a", 1, "no column is left"),
    ],
)
def test_bad_input_gets_a_clear_error(command, status, message):
    result = CliRunner().invoke(main, command.split())
    assert (result.exit_code, message in result.stderr) == (status, True), result.stderr
