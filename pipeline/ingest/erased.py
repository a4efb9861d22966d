"""Keeping erased visitors out of the record, under whatever settings their lines are read.

Other settings give a visitor other pseudonyms. So each erased line leaves a trace, a keyed hash of
its time, number and page, by which it is known again. That also reveals the new pseudonym.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from pipeline.ingest.cleaning import pseudonyms, visitors
from pipeline.ingest.cleaning.keys import NONE
from pipeline.ingest.cleaning.records import Records
from pipeline.ingest.coded import Coded
from pipeline.ingest.parts import LINE_BITS, batches_of, rewrite, row_parts, scan_part
from pipeline.warehouse.ledger import Ledger, Log, keys_set_aside
from pipeline.warehouse.project import Project
from pipeline.warehouse.tombstones import Tombstones, write_tombstones

CLIENT_IDS = ("address_id", "subnet_id", "cookie_id", "session_key")


def way_of(log: Log, zone: str) -> str:
    """Logs that share it give a line the same pseudonyms."""
    return f"{log.reading} {zone}"


def is_erased(tombstones: Tombstones) -> pl.Expr:
    ids = pl.Series(list(tombstones.ids), dtype=pl.Int64).implode()
    return pl.any_horizontal(pl.col("visitor_id", *CLIENT_IDS).is_in(ids)).fill_null(False)


class Sieve:
    """Finds the erased among parsed rows, and collects what they reveal."""

    def __init__(self, key: bytes, zone: str, tombstones: Tombstones) -> None:
        self._key, self._zone, self._tombstones = key, zone, tombstones
        self.traces: dict[str, set[int]] = {}
        self.suspects: set[int] = set()
        """The ids that visitors of erased lines have now. Others may share them."""

    def erased(self, records: Records, places: np.ndarray, log: Log) -> np.ndarray:
        rows, key, tombstones = records.numbers, self._key, self._tombstones
        if not tombstones.ids:
            return np.zeros(len(rows), bool)
        ids, way, page = _client_ids(rows), way_of(log, self._zone), records.texts["page"]
        is_named = (
            rows.select(is_erased(tombstones)).to_series().to_numpy()
            | _among(rows["visitor_id"].to_numpy(), tombstones.aliases)
            | _among(visitors.former_visitor_ids(key, ids, records.agent_id), tombstones.ids)
            | _among(
                _by_address(key, ids, records.agent_id, records.texts["network"]), tombstones.ids
            )
        )
        if len(named := np.flatnonzero(is_named)):
            traces = _traces(key, self._zone, rows[named], places[named], page.take(named))
            self.traces.setdefault(way, set()).update(traces.ravel().tolist())
        others = {t for other, own in tombstones.traces.items() if other != way for t in own}
        if not others:
            return is_named
        is_traced = _among(_traces(key, self._zone, rows, places, page), others).any(axis=0)
        revealed = rows.filter(pl.Series(is_traced & ~is_named), ~pl.col("is_anonymous"))
        self.suspects.update(revealed["visitor_id"])
        return is_named | is_traced | _among(rows["visitor_id"].to_numpy(), others)


def unshared(ledger: Ledger, suspects: Collection[int], tombstones: Tombstones) -> set[int]:
    """The ids that nobody else had. Those of a proxy, say, must not take others' rows along."""
    is_others = pl.col("visitor_id").is_in(suspects) & (
        pl.col("occurred_at").to_physical() <= tombstones.until_microsecond
    )
    found = _rows(ledger, is_others) if suspects else ()
    return set(suspects).difference(*(rows["visitor_id"] for rows in found))


def remove_erased(project: Project, ledger: Ledger, tombstones: Tombstones) -> None:
    """Their lines count as skipped. The caller commits."""
    key, zone, is_theirs = project.key, ledger.head.timezone, is_erased(tombstones)
    clients: dict[str, set[int]] = {}
    addresses: set[int] = set()
    for found in _rows(ledger, is_theirs):
        addresses.update(found["address_id"].drop_nulls(), found["subnet_id"].drop_nulls())
        for (stretch_id,), rows in found.partition_by("stretch_id", as_dict=True).items():
            way = way_of(ledger.logs[ledger.stretches[stretch_id].log_id], zone)
            traces = _traces(key, zone, rows, rows["position"].to_numpy(), Coded.of(rows["page"]))
            tombstones.traces.setdefault(way, set()).update(traces.ravel().tolist())
            clients.setdefault(way, set()).update(_stored_by_address(key, rows))
    if clients:
        # Without their cookie or id they would go by address and agent, unless others do too.
        is_near = pl.any_horizontal(pl.col("address_id", "subnet_id").is_in(addresses))
        shared = [_stored_by_address(key, rows) for rows in _rows(ledger, is_near & ~is_theirs)]
        for way, own in clients.items():
            tombstones.traces[way] |= own.difference([NONE], *shared)
        tombstones.until_microsecond = max(part.newest_microsecond for part in ledger.parts)
    write_tombstones(project, tombstones)
    rewrite(ledger, row_parts(ledger), without=is_theirs)
    _remove_from_set_aside(project, is_theirs)
    ledger.head.erased = tombstones.digest


def _remove_from_set_aside(project: Project, is_theirs: pl.Expr) -> None:
    store = project.store
    for key in keys_set_aside(store):
        rows = pl.scan_parquet(store.fetch(key), hive_partitioning=False, glob=False)
        # Rejects name nobody, and a damaged file cannot be read by anyone.
        with suppress(pl.exceptions.PolarsError), store.scratch() as folder:
            if len(rows.filter(is_theirs).head(1).collect()):
                rows.remove(is_theirs).sink_parquet(folder / "rest")
                store.publish(folder / "rest", key)


def _rows(ledger: Ledger, condition: pl.Expr) -> Iterator[pl.DataFrame]:
    for part in row_parts(ledger):
        found = batches_of(scan_part(ledger.store, part).filter(condition), part.rows)
        yield from (rows for rows in found if len(rows))


def _traces(
    key: bytes, zone: str, rows: pl.DataFrame, places: np.ndarray, page: Coded
) -> np.ndarray:
    """By the instant and by the local time, one of which survives a change of the time zone."""
    line = places % 2**LINE_BITS ^ pseudonyms.of_column(key, "page", page)
    local = rows["occurred_at"].dt.convert_time_zone(zone).dt.replace_time_zone(None)
    times = (each.to_physical().to_numpy() for each in (rows["occurred_at"], local))
    return np.stack([pseudonyms.of_pairs(key, "line", time, line) for time in times])


def _client_ids(rows: pl.DataFrame) -> visitors.Ids:
    return {name: rows[name].fill_null(NONE).to_numpy() for name in CLIENT_IDS}


def _by_address(key: bytes, ids: visitors.Ids, agent_id: np.ndarray, network: Coded) -> np.ndarray:
    """The visitor ids that the rows would have without cookie, session or visitor field."""
    unset = dict.fromkeys(("cookie_id", "session_key"), np.full(len(agent_id), NONE))
    return visitors.visitor_ids(key, ids | unset, agent_id, network)


def _stored_by_address(key: bytes, rows: pl.DataFrame) -> list[int]:
    agent_id = pseudonyms.of_column(key, "agent", Coded.of(rows["user_agent"]))
    return _by_address(key, _client_ids(rows), agent_id, Coded.of(rows["network"])).tolist()


def _among(values: np.ndarray, ids: set[int]) -> np.ndarray:
    wanted = pl.Series(list(ids), dtype=pl.Int64).implode()
    return pl.Series(values.ravel()).is_in(wanted).to_numpy().reshape(values.shape)
