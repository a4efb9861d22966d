"""From a reader's fields to the columns of `requests`. Nothing that names a person gets past."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.ingest.cleaning import pseudonyms, texts, urls, visitors
from pipeline.ingest.cleaning.addresses import Addresses, clients
from pipeline.ingest.cleaning.amounts import amounts
from pipeline.ingest.cleaning.keys import NONE
from pipeline.ingest.cleaning.properties import places_of, properties
from pipeline.ingest.coded import Coded, rewrite
from pipeline.ingest.formats import times
from pipeline.ingest.formats.reader import Lines, Reader, Verdict
from pipeline.settings.sources import Source

FUTURE_SECONDS = 2 * 86_400


@dataclass(frozen=True)
class Rules:
    """All that decides what a line becomes."""

    source: Source
    key: bytes
    zone: str
    folder: Path


@dataclass(frozen=True)
class Records:
    verdicts: np.ndarray
    """Of all lines. The columns have a row for each that is accepted."""
    numbers: pl.DataFrame
    texts: dict[str, Coded]
    agent_id: np.ndarray
    """Part of a visitor's id, which the stored agent no longer gives."""


def to_records(lines: Lines, line_numbers: np.ndarray, reader: Reader, rules: Rules) -> Records:
    moment = times.spelled_times(lines)
    moment = moment.having(times.microseconds(moment.values, reader, rules.zone))
    lines.refuse(moment.holds(pl.Expr.is_null), Verdict.BAD_TIME)
    latest = int(time.time() + FUTURE_SECONDS) * 10**6
    lines.refuse(moment.holds(lambda microsecond: microsecond > latest), Verdict.FUTURE)
    moment = moment.having(moment.values.clip(0, latest).cast(pl.Datetime("us", "UTC")))
    status = lines["status"].map(lambda text: text.str.extract(r"^([0-9]{1,3})(?:[.,]0+| .*)?$"))
    is_garbled = status.values.is_null() & lines["status"].values.is_not_null()
    lines.refuse(status.spread(is_garbled.to_numpy()), Verdict.BAD_STATUS)

    verdicts, rows = lines.verdicts, lines.rows(Verdict.ACCEPTED)
    if len(rows) < len(verdicts):
        lines, moment, status = lines.take(rows), moment.take(rows), status.take(rows)
        line_numbers = line_numbers[rows]
    key, source = rules.key, rules.source
    client = clients(lines["ip"], lines["forwarded_for"], source.trusted_proxies)
    addresses = Addresses(client.values)
    database = source.city_database
    places = places_of(client, addresses, rules.folder / database) if database else {}
    spelled_agent, cleaned_agent = _agents(lines["user_agent"], key)
    stored = urls.targets(lines, source.keep_parameters, key) | {
        "network": addresses.networks().take(client.codes),
        "referrer": urls.referrers(lines["referrer"], key),
        "user_agent": cleaned_agent,
        "properties": properties(lines, source.attributes, places, key),
        "event": urls.values(lines["event"], key),
    }

    ids = {
        "address_id": client.spread(pseudonyms.of_addresses(key, addresses)),
        "subnet_id": client.spread(pseudonyms.of_subnets(key, addresses)),
        "cookie_id": visitors.ids_of(key, "cookie", visitors.cookies(lines, source.cookie_name)),
        "session_key": visitors.ids_of(key, "session", lines["session"]),
        "route_id": pseudonyms.of_column(key, "route", stored.pop("route")),
        "order_id": visitors.ids_of(key, "order", lines["order"]),
    }
    occurred_at = moment.dense()
    agent_id = pseudonyms.of_column(key, "agent", spelled_agent)
    visitor_id = visitors.visitor_ids(key, ids, agent_id, stored["network"])
    if not lines["visitor"].is_empty:
        given = visitors.ids_of(key, "visitor", lines["visitor"])
        np.copyto(visitor_id, given, where=given != NONE)
    is_anonymous = visitor_id == NONE
    if len(nobody := np.flatnonzero(is_anonymous)):
        # Rows without any identity must not fuse into one visitor.
        row = line_numbers[nobody] ^ pseudonyms.of_column(key, "page", stored["page"].take(nobody))
        instants = occurred_at.gather(nobody).to_physical().to_numpy()
        visitor_id[nobody] = pseudonyms.of_pairs(key, "row", instants, row)
    numbers = pl.DataFrame(ids).select(
        pl.when(pl.all() != NONE).then(pl.all()).name.keep(),
        day=moment.having(moment.values.dt.convert_time_zone(rules.zone).dt.date()).dense(),
        occurred_at=occurred_at,
        visitor_id=pl.Series(visitor_id),
        status=status.having(status.values.cast(pl.Int16)).dense(),
        is_anonymous=pl.Series(is_anonymous),
        value=amounts(lines["value"]),
    )

    return Records(verdicts, numbers, stored, agent_id)


def _agents(agents: Coded, key: bytes) -> tuple[Coded, Coded]:
    """As they identify a visitor, and as they are stored."""
    whole = agents.values.str.head(texts.LONGEST_TEXT)
    suspects = whole.set(~whole.str.contains(texts.SUSPECT_AGENT), None)
    spelled = rewrite(suspects, urls.ANY, texts.spelled_agent)
    cleaned = rewrite(spelled, urls.ANY, partial(texts.agent_of, key=key))
    return agents.having(spelled.fill_null(whole)), agents.having(cleaned.fill_null(whole))
