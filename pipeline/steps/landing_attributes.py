"""From a shard of a day's sessions to its landings: the one place where attributes are made."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.attributes import history
from pipeline.attributes.agents import PARTS, agent_attributes
from pipeline.attributes.columns import (
    CodedText,
    as_coded,
    distinct_rows,
    first_known,
    labelled,
    without_unused,
)
from pipeline.attributes.fields import attribute_name, field_attributes
from pipeline.attributes.names import PREFIX
from pipeline.attributes.referrers import domain_of, folders_of, own_domains, referrer_attributes
from pipeline.attributes.times import time_attributes
from pipeline.engine.job import Job
from pipeline.engine.step import Shard

KEPT = ["session_id", "visitor_id", "started_at", "clicked", "address_id"]
COPIED = {
    "host": "host",
    "campaign_source": "campaign_source",
    "campaign_medium": "campaign_medium",
    "campaign": "campaign_name",
    "network": "network",
}
PARSED = ["referrer", "user_agent", "properties"]
TEXTS = [*COPIED.values(), "entry_page", *PARSED]
# A busy site looks back fewer days, so that a day's cost stays in proportion to its size.
HISTORY_SESSIONS = 8_000_000
LEAST_HISTORY_DAYS = 4
# About so many requests from the start of a day are enough to show the site's own hosts.
OWN_HOST_REQUESTS = 100_000


def landings_of(job: Job) -> pa.Table:
    [file] = job.files("sessions", [job.day])
    columns = list({*KEPT, *TEXTS, *history.COLUMNS, "is_landing", "bot_reason"})
    sessions = _read_shard(file, columns, job.shard)
    is_wanted = pc.and_(sessions["is_landing"], sessions["bot_reason"].is_null()).to_numpy()
    earlier = (_read_shard(path, history.COLUMNS, job.shard) for path in _history_files(job))
    visits = history.history_attributes(sessions, earlier, is_wanted)
    landings = sessions.select([*KEPT, *TEXTS])
    del sessions
    if not is_wanted.all():
        landings = landings.filter(is_wanted)

    texts = {name: as_coded(landings[name]) for name in TEXTS}
    # Most of a small site's distinct texts are those of bots, which need no parsing.
    texts |= {name: without_unused(texts[name]) for name in PARSED}
    landings = landings.select(KEPT)
    starts = landings["started_at"].cast(pa.int64()).to_numpy()
    attributes = {
        **{name: texts[column] for name, column in COPIED.items()},
        **time_attributes(starts, job.day, job.settings.zone, job.settings.attributes.holidays),
        **agent_attributes(texts["user_agent"]),
        **_referrers(job, texts["referrer"], texts["host"]),
        **visits,
        "entry_page": _page_groups(job, texts["entry_page"], texts["host"]),
        "entry_folder": folders_of(texts["entry_page"]),
    }
    reserved = set(attributes) - set(PARTS)
    for name, values in _further_attributes(job, file, texts["properties"]):
        own_name = f"source_{name}" if name in reserved else name
        known = attributes.get(own_name)
        attributes[own_name] = values if known is None else first_known(values, known)
    return pa.table(
        {name: landings[name] for name in KEPT}
        | {PREFIX + name: values for name, values in attributes.items()}
    )


def _read_shard(file: Path, columns: Sequence[str], shard: Shard) -> pa.Table:
    reader = pq.ParquetFile(file, read_dictionary=[*TEXTS, "exit_page", "bot_reason"])
    if shard.count == 1:
        return reader.read(columns)
    first, last = shard.bounds.values()
    place = reader.metadata.schema.names.index("visitor_id")
    groups = []
    for group in range(reader.num_row_groups):
        span = reader.metadata.row_group(group).column(place).statistics
        if span is None or not span.has_min_max or (span.min <= last and span.max >= first):
            groups.append(group)
    sessions = reader.read_row_groups(groups, columns)
    visitors = sessions["visitor_id"].to_numpy()
    return sessions[np.searchsorted(visitors, first) : np.searchsorted(visitors, last, "right")]


def _history_files(job: Job) -> list[Path]:
    earlier = [day for day in reversed(job.days("sessions")) if day < job.day]
    newest_first = job.files("sessions", earlier)
    totals = np.cumsum([pq.read_metadata(file).num_rows for file in newest_first])
    return newest_first[: max(LEAST_HISTORY_DAYS, int((totals <= HISTORY_SESSIONS).sum()))][::-1]


def _referrers(job: Job, referrers: CodedText, hosts: CodedText) -> dict[str, CodedText]:
    own = set(map(domain_of, job.settings.attributes.own_hosts))
    guessed = _guess_own_domains(job) if hosts.null_count and not own else set()
    return referrer_attributes(referrers, hosts, own, guessed)


def _guess_own_domains(job: Job) -> set[str]:
    requests = sum(pq.read_metadata(file).num_rows for file in job.files("requests"))
    counted = job.select("landings/follow_ups", share=OWN_HOST_REQUESTS / requests)
    return own_domains(dict(zip(*counted.to_pydict().values(), strict=True)))


def _page_groups(job: Job, pages: CodedText, hosts: CodedText) -> CodedText:
    if not job.settings.pages.groups:
        return pages
    places, entries = distinct_rows({"entry_page": pages, "host": hosts})
    job.database.register("distinct_entries", entries)
    return labelled(places, job.select("landings/page_groups")["page_group"].combine_chunks())


def _further_attributes(
    job: Job, sessions: Path, objects: CodedText
) -> Iterator[tuple[str, CodedText]]:
    """The names come from the whole day, so that all shards have the same columns."""
    fields = job.select("landings/field_names", sessions_file=glob.escape(str(sessions)))["field"]
    if not len(fields):
        return
    job.database.register("distinct_properties", pa.table({"properties": objects.dictionary}))
    maps = job.select("landings/field_values")["field_values"].combine_chunks()
    for field in fields:
        values = labelled(objects.indices, pc.map_lookup(maps, field, "first"))
        name = attribute_name(field.as_py())
        yield from field_attributes(name, values, job.settings.attributes).items()
