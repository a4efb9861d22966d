"""From log files to `requests`, `rejects` and `files`."""

import glob
import gzip
import hashlib
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pipeline.errors import UsageError
from pipeline.warehouse.contracts import contract
from pipeline.warehouse.ledger import Part, read_ledger, write_ledger
from pipeline.warehouse.project import Project
from pipeline.warehouse.storage import digest_of


@dataclass
class IngestSummary:
    files_read: int = 0
    files_unchanged: int = 0
    lines: int = 0
    accepted: int = 0
    rejected: int = 0
    skipped: int = 0
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_requests(project: Project, path: Any) -> Any:
    import polars as pl

    content = Path(path).read_bytes()
    if content[:2] == b"\x1f\x8b":
        content = gzip.decompress(content)
    source = project.settings.sources[0] if project.settings.sources else None
    c = pl.col
    zone = project.settings.timezone
    if ".csv" in str(path):
        rows = pl.read_csv(content, infer_schema=False)
        if source:
            rows = rows.rename({v[0]: k for k, v in source.columns if v})
            if source.attributes:
                rows = rows.with_columns(properties=pl.struct(source.attributes).struct.json_encode())
        rows = rows.rename({"page": "url"}, strict=False)
        if rows["time"][0].isdigit():
            time = c("time").cast(pl.Int64).cast(pl.Datetime("us", "UTC"))
        else:
            time = c("time").str.to_datetime(time_unit="us").dt.replace_time_zone(zone)
    else:
        q = r'(?:[^"\\]|\\.)*'
        pattern = (rf'^(?<ip>\S+) \S+ \S+ \[(?<time>[^\]]+)\] "(?:(?<method>[A-Z]+) (?<url>\S+) [^"]*|{q})" '
                   rf'(?<status>\d+) \S+(?: "(?<referrer>{q})" "(?<user_agent>{q})")?')
        rows = pl.read_lines(content.decode(errors="replace").encode())
        rows = rows.select(c("line").str.extract_groups(pattern)).unnest("line")
        time = c("time").str.to_datetime("%d/%b/%Y:%H:%M:%S %z", time_unit="us", strict=False)
    names = "ip cookie visitor user_agent referrer method status properties".split()
    rows = rows.with_columns(pl.lit(None, pl.String).alias(n) for n in names if n not in rows)

    def each(column: Any, function: Any, kind: Any) -> Any:
        values = rows.select(column).to_series().drop_nulls().unique()
        return column.replace_strict(values, pl.Series([function(v) for v in values], dtype=kind), default=None, return_dtype=kind)

    def keyed(text: str) -> int:
        return int.from_bytes(hashlib.blake2b(text.encode(), key=project.key, digest_size=8).digest()) >> 1

    who = pl.coalesce("visitor", pl.concat_str("cookie", "ip", "user_agent", ignore_nulls=True))
    rows = rows.with_columns(
        occurred_at=time.dt.convert_time_zone("UTC"),
        day=time.dt.convert_time_zone(zone).dt.date(),
        visitor_id=each(who, keyed, pl.Int64),
        address_id=each(c("ip"), keyed, pl.Int64),
        network=c("ip").str.extract(r"^(\d+\.\d+)\.") + ".0.0/16",
        host=c("url").str.extract(r"^https?://([^/:?]+)"),
        page=each(c("url").str.extract(r"^(?:https?://[^/?]+)?([^?#]*)"), lambda p: unquote(p).rstrip("/") or "/", pl.String),
        referrer=c("referrer").replace("-", None).str.extract(r"^([^?#]*)"),
        user_agent=c("user_agent").replace("-", None),
        campaign_source=c("url").str.extract(r"[?&]utm_source=([^&]+)"),
        campaign_medium=c("url").str.extract(r"[?&]utm_medium=([^&]+)"),
        campaign_name=c("url").str.extract(r"[?&]utm_campaign=([^&]+)"),
        server=pl.lit("access"),
        position=pl.int_range(pl.len()),
        stretch_id=0,
    ).drop_nulls("occurred_at")
    schema = pl.DataFrame(contract("requests").schema.empty_table()).schema
    return rows.select((c(n) if n in rows else pl.lit(None)).cast(t).alias(n) for n, t in schema.items())


def ingest(
    project: Project,
    logs: Sequence[str] = (),
    *,
    repair: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> IngestSummary:
    store, summary = project.store, IngestSummary()
    patterns = logs or [str(project.folder / p) for s in project.settings.sources for p in s.paths]
    ledger = read_ledger(store)
    if not patterns and not ledger.parts:
        raise UsageError("Name a log, or list it under [[sources]] in clicksift.toml.")
    project.prepare()
    for path in sorted({found for pattern in patterns for found in glob.glob(str(pattern))}):
        if any(stretch["file"] == path for stretch in ledger.stretches):
            summary.files_unchanged += 1
            continue
        rows = read_requests(project, path)
        for (day,), part in rows.group_by("day"):
            key = f"requests/day={day}/{uuid.uuid4().hex}.parquet"
            with store.scratch() as folder:
                part.write_parquet(folder / "part", compression="snappy", row_group_size=200_000)
                newest = part["occurred_at"].dt.epoch("us").max()
                ledger.parts.append(Part(key, "requests", day, len(part), digest_of(folder / "part"), newest))
                store.publish(folder / "part", key)
        count = len(rows)
        ledger.stretches.append({"file": path, "lines": count, "accepted": count, "rejected": 0, "skipped": 0})
        summary.files_read += 1
        summary.lines += count
        summary.accepted += count
        write_ledger(store, ledger)
    return summary
