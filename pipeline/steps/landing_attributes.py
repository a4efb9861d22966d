"""From a day's sessions to its visits and landings, by the rules of pipeline/attributes/."""

from collections.abc import Collection, Iterator, Mapping

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.attributes.columns import (
    CodedText,
    as_coded,
    distinct_rows,
    first_known,
    labelled,
    without_unused,
)
from pipeline.attributes.history import HISTORY_QUERIES
from pipeline.attributes.names import NEW_VISITOR, PREFIX, attributes_among
from pipeline.attributes.referrers import guess_own_domains
from pipeline.attributes.rules import Rule, Rules, as_given
from pipeline.attributes.times import QUARTER_HOUR
from pipeline.engine.job import Job
from pipeline.models.landings import read_coded
from pipeline.steps.landing_history import history_of_landings

KEPT = ["session_id", "visitor_id", "started_at", "clicked", "address_id"]
VISIT_COLUMNS = [
    *("day", "session_id", "visitor_id", "started_at", "ended_at", "active_until"),
    *("pageview_count", "clicked", "host", "exit_page", "events", "order_value"),
]
"""The columns of `sessions` that the queries of history may read, beside `channel`."""
# About so many requests from the start of a day are enough to show the site's own hosts.
OWN_HOST_REQUESTS = 100_000


def visits_of(job: Job, guessed: list[str]) -> pa.Table:
    [file] = job.files("sessions")
    rule = Rules(job.settings, guessed).channel
    sessions = pq.ParquetFile(file, read_dictionary=[*rule.reads, "exit_page"]).read(
        list({*VISIT_COLUMNS, *rule.reads})
    )
    channel = _apply(rule, {name: as_coded(sessions[name]) for name in rule.reads})["channel"]
    return sessions.select(VISIT_COLUMNS).append_column("channel", channel)


def landings_of(job: Job, guessed: list[str], fields: list[str]) -> pa.Table:
    rules = Rules(job.settings, guessed)
    texts = {*rules.columns, "properties"}
    landings = _read_landings(job, {*KEPT, *texts})
    # Most of a small site's distinct texts are those of bots, which need no describing.
    inputs = {name: without_unused(as_coded(landings[name])) for name in texts}
    starts = landings["started_at"].cast(pa.int64()).to_numpy()
    inputs["quarter_hour"] = pa.array(starts // QUARTER_HOUR).dictionary_encode()
    landings = landings.select(KEPT)

    attributes = dict(_history(job, landings["session_id"]))
    for rule in rules.standard:
        attributes |= _apply(rule, inputs)
    for field, values in _fields(fields, inputs["properties"]):
        for name, made in _apply(rules.of_field(field), {field: values}).items():
            attributes[name] = first_known(made, attributes[name]) if name in attributes else made
    return pa.table(
        {name: landings[name] for name in KEPT}
        | {PREFIX + name: values for name, values in attributes.items()}
    )


def _apply(rule: Rule, inputs: Mapping[str, CodedText]) -> dict[str, CodedText]:
    if rule.function is as_given:
        return {made: inputs[read] for made, read in zip(rule.makes, rule.reads, strict=True)}
    places, distinct = distinct_rows({name: inputs[name] for name in rule.reads})
    made = list(map(rule.function, *distinct.to_pydict().values()))
    return {
        name: labelled(places, [values[place] or None for values in made])
        for place, name in enumerate(rule.makes)
    }


def _history(job: Job, session_ids: pa.ChunkedArray) -> Iterator[tuple[str, CodedText]]:
    returning = history_of_landings(job, HISTORY_QUERIES)
    rows = pc.index_in(session_ids, returning["history_id"]).fill_null(len(returning))
    for name in attributes_among(returning.column_names):
        new_visitor = pa.array([NEW_VISITOR.get(name)], pa.string())
        values = pa.chunked_array([*returning[PREFIX + name].cast(pa.string()).chunks, new_visitor])
        yield name, as_coded(values).take(rows.combine_chunks())


def _read_landings(job: Job, columns: Collection[str]) -> pa.Table:
    [file], (first, last) = job.files("sessions"), job.shard.bounds.values()
    sessions = read_coded(file, {*columns, "is_landing", "bot_reason"}, first, last)
    visitors = sessions["visitor_id"].to_numpy()
    is_landing = pc.and_(sessions["is_landing"], sessions["bot_reason"].is_null()).to_numpy()
    is_wanted = is_landing & (visitors >= first) & (visitors <= last)
    return sessions if is_wanted.all() else sessions.filter(is_wanted)


def guessed_domains(job: Job) -> list[str]:
    """The site's own, where some sessions have no host and the settings name none."""
    [file] = job.files("sessions")
    if job.settings.attributes.own_hosts or not read_coded(file, ["host"])["host"].null_count:
        return []
    counted = job.select("landings/follow_ups", share=OWN_HOST_REQUESTS / job.row_count("requests"))
    return guess_own_domains(dict(zip(*counted.to_pydict().values(), strict=True)))


def _fields(names: list[str], objects: CodedText) -> Iterator[tuple[str, CodedText]]:
    if names:
        texts = pl.Series(objects.dictionary, dtype=pl.String)
        members = texts.str.json_decode(pl.Struct(dict.fromkeys(names, pl.String))).struct.unnest()
        for name in names:
            yield name, labelled(objects.indices, members[name].to_arrow().cast(pa.string()))
