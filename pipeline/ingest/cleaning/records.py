"""From a reader's fields to the columns of `requests`. Nothing that names a person gets past."""

import re
import time
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from pipeline.ingest.cleaning import pseudonyms, urls
from pipeline.ingest.cleaning.addresses import Addresses, clients
from pipeline.ingest.cleaning.events import amounts, event_names
from pipeline.ingest.cleaning.properties import places_of, properties
from pipeline.ingest.cleaning.pseudonyms import NONE
from pipeline.ingest.coded import Coded, rewrite
from pipeline.ingest.formats import times
from pipeline.ingest.formats.reader import Lines, Reader, Verdict
from pipeline.settings.sources import Source
from pipeline.warehouse.ledger import Tombstone

FUTURE_SECONDS = 2 * 86_400
NOBODY = ["undefined", "unknown", "anonymous", "none", "null", "n/a", "na", "nan", "(not set)"]


@dataclass(frozen=True)
class Rules:
    """All that decides what a line becomes."""

    source: Source
    key: bytes
    zone: str
    folder: Path
    bars: tuple[Tombstone, ...] = ()


@dataclass(frozen=True)
class Records:
    verdicts: np.ndarray
    """Of all lines. The columns have a row for each that is accepted."""
    numbers: pl.DataFrame
    texts: dict[str, Coded]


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
    client = clients(lines["ip"], lines["forwarded_for"], rules.source.trusted_proxies)
    addresses = Addresses(client.values)
    database = rules.source.city_database
    places = places_of(client, addresses, rules.folder / database) if database else {}
    networks = addresses.networks()
    texts = urls.targets(lines, rules.source.keep_parameters) | {
        "network": networks.take(client.codes),
        "referrer": lines["referrer"].having(urls.bare_urls(lines["referrer"].values)),
        "user_agent": lines["user_agent"].having(_agents(lines["user_agent"].values)),
        "properties": properties(lines, rules.source.attributes, places),
        "event": event_names(lines["event"]),
    }
    route = texts.pop("route")

    ids = {
        "address_id": client.spread(pseudonyms.of_addresses(rules.key, addresses)),
        "subnet_id": client.spread(pseudonyms.of_subnets(rules.key, addresses)),
        "cookie_id": _ids(rules, "cookie", _cookie(lines, rules.source.cookie_name)),
        "session_key": _ids(rules, "session", lines["session"]),
        "route_id": route.spread(pseudonyms.of_texts(rules.key, "route", route.values)),
        "order_id": _ids(rules, "order", lines["order"].map(lambda order: order.cast(pl.String))),
    }
    occurred_at = moment.dense()
    visitor_id = _visitor_ids(rules, lines, ids, texts["user_agent"])
    is_anonymous = visitor_id == NONE
    if len(nobody := np.flatnonzero(is_anonymous)):
        # Rows without any identity must not fuse into one visitor.
        row = line_numbers[nobody] ^ _ids(rules, "page", texts["page"].take(nobody))
        instants = occurred_at.gather(nobody).to_physical().to_numpy()
        visitor_id[nobody] = pseudonyms.of_pairs(rules.key, "row", instants, row)
    numbers = pl.DataFrame(ids).select(
        pl.when(pl.all() != NONE).then(pl.all()).name.keep(),
        day=moment.having(moment.values.dt.convert_time_zone(rules.zone).dt.date()).dense(),
        occurred_at=occurred_at,
        visitor_id=pl.Series(visitor_id),
        status=status.having(status.values.cast(pl.Int16)).dense(),
        is_anonymous=pl.Series(is_anonymous),
        value=amounts(lines["value"]),
        source=pl.lit(0, pl.Int16),
    )

    if rules.bars:
        is_barred = numbers.select(barred(rules.bars)).to_series().to_numpy()
        verdicts[rows[is_barred]] = Verdict.UNWANTED
        kept = np.flatnonzero(~is_barred)
        numbers, texts = numbers[kept], {name: text.take(kept) for name, text in texts.items()}
    return Records(verdicts, numbers, texts)


def barred(bars: tuple[Tombstone, ...]) -> pl.Expr:
    """Whether a request is of an erased visitor or an expired day."""
    values: dict[str, list[int]] = {}
    for bar in bars:
        values.setdefault(bar.column, []).append(bar.value)
    return pl.any_horizontal(
        pl.col(name) < date.fromordinal(max(ids)) if name == "day" else pl.col(name).is_in(ids)
        for name, ids in values.items()
    ).fill_null(False)


def _ids(rules: Rules, purpose: str, column: Coded) -> np.ndarray:
    column = column.map(
        lambda text: pl.when(
            (text.str.len_bytes() > 9) | ~text.str.head(9).str.to_lowercase().is_in(NOBODY)
        ).then(text)
    )
    return column.spread(pseudonyms.of_texts(rules.key, purpose, column.values))


def _visitor_ids(
    rules: Rules, lines: Lines, ids: dict[str, np.ndarray], agent: Coded
) -> np.ndarray:
    """The visitor field; else cookie, address and agent; but a session id before a mere address."""
    address, cookie, session = ids["address_id"], ids["cookie_id"], ids["session_key"]
    agent_id = agent.spread(pseudonyms.of_texts(rules.key, "agent", agent.values))
    visitor = pseudonyms.of_pairs(rules.key, "client", address, cookie ^ agent_id)
    has_no_cookie = cookie == NONE
    np.copyto(visitor, session, where=has_no_cookie & ((session != NONE) | (address == NONE)))
    if not lines["visitor"].is_empty:
        given = _ids(rules, "visitor", lines["visitor"])
        np.copyto(visitor, given, where=given != NONE)
    return visitor


def _cookie(lines: Lines, name: str | None) -> Coded:
    if not name:
        return lines["cookie"]

    def named(header: pl.Expr) -> pl.Expr:
        return header.str.extract(f"(?:^|;(?:[ +]|%(?:25)?20)*){re.escape(name)}=([^;]+)")

    own = lines["cookie"].map(
        lambda text: pl.when(text.str.contains("=[^=]")).then(named(text)).otherwise(text)
    )
    return own.otherwise(lines["cookie_header"].map(named))


def _agents(agents: pl.Series) -> pl.Series:
    """Some logs write spaces as plus signs or %20. Some agents name the client behind them."""
    agents = rewrite(agents.str.head(urls.LONGEST_TEXT), "^[^ ]*%20[^ ]*$", unquote)
    agents = rewrite(agents, r"^[^ ]*[0-9A-Za-z;]\+[(A-Z0-9][^ ]*$", _plus_to_space)
    return agents.str.replace_all(r"(from |[Ii][Pp][:= ] ?)[0-9]+(\.[0-9]+){3}", "${1}(address)")


def _plus_to_space(agent: str) -> str:
    return agent.replace("+", " ").replace("  http", " +http").replace("( http", "(+http")
