"""A quick, seeded stand-in for the fuzzer, and small versions of the extreme inputs."""

import gzip
import random

import pytest

from tests.safety.fuzz import SEEDS, read
from tests.support import hit

TRICKY = [
    b"\n",
    b"\r",
    b'"',
    b"\\",
    b"\0",
    b"\xff",
    b"%",
    b",",
    b"{",
    b"[",
    b"9" * 30,
    b"null",
    b"",
]


def mutated(seed, rng):
    content = bytearray(seed.encode())
    for _ in range(rng.randint(1, 4)):
        place = rng.randrange(len(content) + 1)
        content[place : place + rng.choice([0, 1, 8])] = rng.choice(TRICKY)
    return bytes(content)


@pytest.mark.parametrize("target", SEEDS)
def test_damaged_input_is_read_or_refused(target, tmp_path):
    rng = random.Random(0)
    for seed in SEEDS[target]:
        for _ in range(15):
            read(target, mutated(seed, rng), tmp_path)


@pytest.mark.parametrize("line", [b"\n", b"junk\n"])
def test_a_flood_of_lines_is_refused_before_its_end_is_read(site, line):
    # The archive is cut short, which would be the reason given if it were read to the end.
    site.write("a.log.gz", gzip.compress(hit().encode() + line * 20_000_000, 1)[:-8])
    assert "hardly a request" in site.call("ingest", status=1).stderr
