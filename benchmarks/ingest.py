"""Ingest speed by format, against a bare Polars parse of the same combined log.

    python -m benchmarks.ingest DATA_DIR [--lines N] [--gigabytes N]

DATA_DIR holds a combined-format log, *.log. Its first lines are written again in each format.
Each ingest runs in a process of its own, after a small one that loads the libraries.
"""

import argparse
import json
import shutil
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from isal import igzip

from benchmarks.processes import Cost, print_table, timed
from pipeline.ingest.formats.json_scanner import scan_members
from pipeline.ingest.formats.scanner import scan
from pipeline.ingest.intake import ingest
from pipeline.tuning import tune_process
from pipeline.warehouse.project import Project

COMBINED = (
    r'^(?<ip>\S+) \S+ \S+ \[(?<time>[^\]]+)\] "(?<method>\S+) (?<url>\S+) [^"]*" '
    r'(?<status>\d+) \S+ "(?<referrer>[^"]*)" "(?<user_agent>[^"]*)"'
)
SMALL_FILES = 5000
HEADER = ("Input", "Lines", "Lines a second", "Against bare Polars", "CPU s a million", "Peak MB")


def parsed(log: Path) -> pl.LazyFrame:
    fields = pl.scan_lines(log).select(pl.col("line").str.extract_groups(COMBINED)).unnest("line")
    return fields.with_columns(pl.col("time").str.to_datetime("%d/%b/%Y:%H:%M:%S %z"))


def write_formats(log: Path, count: int, folder: Path) -> dict[str, Path]:
    with log.open("rb") as file:
        lines = list(islice(file, count))
    names = ["combined", "combined, gzip", "W3C", "ALB", "CSV", "nginx JSON", "Caddy", "Parquet"]
    paths = {name: folder / f"{number}.log" for number, name in enumerate(names)}
    paths["combined"].write_bytes(b"".join(lines))
    paths["combined, gzip"].write_bytes(igzip.compress(b"".join(lines)))
    rows = parsed(paths["combined"]).collect()
    rows.write_parquet(paths["Parquet"])
    # These formats give each line a time of its own.
    exact = pl.col("time") + pl.duration(microseconds=pl.int_range(pl.len()) % 10**6)
    iso = exact.dt.strftime("%Y-%m-%dT%H:%M:%S%.6fZ")

    def write_lines(name: str, line: pl.Expr, head: str = "") -> None:
        paths[name].write_text(head + rows.select(line.str.join("\n")).item() + "\n")

    write_lines(
        "W3C",
        pl.concat_str(
            pl.col("time").dt.strftime("%Y-%m-%d %H:%M:%S"),
            *("ip", "method", "url", "status", "referrer"),
            pl.col("user_agent").str.replace_all(" ", "+"),
            separator=" ",
        ),
        "#Fields: date time c-ip cs-method cs-uri-stem sc-status cs(Referer) cs(User-Agent)\n",
    )
    write_lines(
        "ALB",
        pl.format(
            'h2 {} app/site/1 {}:{} 10.0.0.1:80 0.001 0.002 0.000 {} 200 34 366 "{} '
            'https://example.org:443{} HTTP/2.0" "{}" - - - "Root=1-{}" "example.org"',
            *(iso, "ip", pl.int_range(pl.len()) % 60_000, "status", "method", "url"),
            *("user_agent", pl.int_range(pl.len())),
        ),
    )
    rows.with_columns(time=iso).write_csv(paths["CSV"])
    rows.with_columns(pl.col("time").dt.strftime("%FT%T%:z")).write_ndjson(paths["nginx JSON"])
    headers = (
        pl.concat_list("user_agent").alias("User-Agent"),
        pl.concat_list("referrer").alias("Referer"),
    )
    rows.select(
        ts=exact.dt.epoch("us") / 1e6,
        request=pl.struct("method", remote_ip="ip", uri="url", headers=pl.struct(headers)),
        status=pl.col("status").cast(int),
    ).write_ndjson(paths["Caddy"])

    many = paths[f"combined, {SMALL_FILES:,} files"] = folder / "many"
    many.mkdir()
    size = len(lines) // SMALL_FILES
    for number in range(SMALL_FILES):
        (many / f"{number}.log").write_bytes(b"".join(lines[number * size : (number + 1) * size]))
    return paths


def write_repeated(log: Path, gigabytes: int, path: Path) -> Path:
    with path.open("wb") as target:
        while target.tell() < gigabytes * 10**9:
            with log.open("rb") as source:
                while target.tell() < gigabytes * 10**9 and (piece := source.read(1 << 24)):
                    target.write(piece + source.readline())
    return path


def measure_polars(log: Path, folder: Path) -> tuple[Cost, int]:
    def work() -> int:
        parsed(log).sink_parquet(folder / "bare.parquet")
        return pl.scan_parquet(folder / "bare.parquet").select(pl.len()).collect().item()

    return timed(work)


def measure_ingest(log: Path, folder: Path) -> tuple[Cost, int]:
    tune_process()
    first = folder / "first.json"
    first.write_text(json.dumps({"time": 1_700_000_000, "page": "/"}))
    ingest(Project(folder / "project"), [str(first)])
    scan(b"any line\n", 1, [""], [True])
    scan_members(b"any line\n", 1, [("any",)], ())
    measure = timed(lambda: ingest(Project(folder / "project"), [str(log)]).accepted)
    shutil.rmtree(folder / "project")
    return measure


def apart(function: Callable, *arguments: object) -> tuple[Cost, int]:
    # A process forked from a small server does not inherit this one's peak memory.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--gigabytes", type=int, help="also compare 1 GB with this many")
    arguments = parser.parse_args()
    log = min(arguments.data.glob("*.log"))
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        inputs = write_formats(log, arguments.lines, folder)
        for size in (1, arguments.gigabytes) if arguments.gigabytes else ():
            inputs[f"combined, {size} GB"] = write_repeated(log, size, folder / f"{size}gb.log")
        bare = apart(measure_polars, inputs["combined"], folder)

        def row(name: str, cost: Cost, lines: int) -> tuple[str, ...]:
            speed = lines / cost.seconds
            return (
                name,
                f"{lines:,}",
                f"{round(speed, -4):,.0f}",
                f"{speed * bare[0].seconds / bare[1]:.2f}×",
                f"{cost.cpu_seconds / lines * 1e6:.2f}",
                f"{cost.megabytes:,.0f}",
            )

        ours = (row(name, *apart(measure_ingest, path, folder)) for name, path in inputs.items())
        print_table(HEADER, chain([row("combined, bare Polars parse", *bare)], ours))


if __name__ == "__main__":
    main()
