"""The first lines of a combined log, rewritten into shapes that stress other parts of the job."""

from pathlib import Path

import polars as pl
from isal import igzip

FIELDS = (
    r'^(?<ip>\S+) \S+ \S+ \[(?<time>[^\]]+)\] "GET (?<url>\S+) [^"]*" '
    r'(?<status>\d+) \S+ "(?<referrer>[^"]*)" "(?<user_agent>[^"]*)"'
)
LINE = pl.format(
    '{} - - [{}] "GET {} HTTP/1.1" {} 1 "{}" "{}"',
    *("ip", "time", "url", "status", "referrer", "user_agent"),
)


def write_shapes(log: Path, lines: int, folder: Path) -> None:
    """A folder per shape, each with one file of that many lines."""
    fields = pl.col("line").str.extract_groups(FIELDS)
    rows = pl.scan_lines(log).head(lines).select(fields).unnest("line").collect()
    url, person = pl.col("url"), pl.col("ip").hash()
    views = rows.head(lines // 10)
    page = pl.format("https://example.org{}", url)
    assets = [views.with_columns(url=pl.lit(f"/s/{n}.js"), referrer=page) for n in range(9)]
    shapes = {
        "as given": rows,
        "nine tenths assets": pl.concat([views, *assets]).sort("time", maintain_order=True),
        "an agent per visitor, a URL per view": rows.with_columns(
            user_agent=pl.format("{} App/{}", "user_agent", person % 10**9),
            url=pl.when(url == "/").then(url).otherwise(pl.format("{}/{}", url, pl.row_index())),
        ),
        "long sessions": rows.with_columns(
            ip=pl.format("240.0.{}.{}", person % 40, person // 40 % 250),
            user_agent=pl.col("user_agent").first(),
        ),
    }

    def place(shape: str, name: str) -> Path:
        (folder / shape).mkdir(parents=True)
        return folder / shape / name

    texts = {shape: frame.select(LINE.str.join("\n")).item() for shape, frame in shapes.items()}
    for shape, text in texts.items():
        place(shape, "access.log").write_text(text + "\n")
    place("gzip", "access.gz").write_bytes(igzip.compress(f"{texts['as given']}\n".encode()))
    rows.write_ndjson(place("JSON", "access.json"))
