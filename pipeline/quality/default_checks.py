"""The default suites: each site's visitors of the day, against what is usual for that site.

The rows are visitors, not requests, so that one busy machine is one row. An expectation that too
few rows could never break is left out.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import TYPE_CHECKING, Any

from pipeline.quality.bounds import fewest, highest_share
from pipeline.quality.expectations import expectation_classes, validate
from pipeline.quality.results import Check, as_number
from pipeline.quality.sites import Row, Site, sites_of
from pipeline.warehouse.contracts import contract

if TYPE_CHECKING:
    import pandas as pd

# What must be left of the usual count.
FALLEN, GONE = 1 / 2, 1 / 4
FALLEN_WITHOUT_ALIKE_DAYS = 1 / 8
SMALLEST_FILLED_SHARE = 0.2
NEARLY_ALL, FEWEST_TO_BE_ALL_BOTS = 0.99, 20
JUMPS = {
    "is_bot": ("sessions", "the share of bots holds", "were taken for bots"),
    "met_server_error": ("requests", "server errors stay rare", "got a server error (5xx)"),
    "is_anonymous": ("requests", "visitors have an id", "had no id, cookie or address"),
}
MEAN, ROW_COUNT = "expect_column_mean_to_be_between", "expect_table_row_count_to_be_between"


@dataclass(frozen=True)
class Watch:
    """An expectation of a site's visitors. Those with the same promise make one check."""

    table: str
    promise: str
    expectation: str
    arguments: Mapping[str, Any]
    fault: Callable[[float], str]
    """The words for a failure, given the observed value."""


def check_sites(
    visitors: "pd.DataFrame", usual: Sequence[Row], has_alike_days: bool
) -> Iterator[Check]:
    # An attribute that no landing has is no column.
    lost = {row["flag"] for row in usual} - {*visitors.columns}
    visitors = visitors.assign(**dict.fromkeys(lost, ~visitors["a_entry_page"]))
    for site in sites_of(visitors, usual):
        volume = _volume(site, FALLEN if has_alike_days else FALLEN_WITHOUT_ALIKE_DAYS)
        if watches := [*volume, *_fusing(site), *_jumps(site), *_all_bots(site), *_filled(site)]:
            yield from _run(site, watches)


def _run(site: Site, watches: Sequence[Watch]) -> Iterator[Check]:
    suite = [expectation_classes()[watch.expectation](**watch.arguments) for watch in watches]
    values, faults = defaultdict(list), defaultdict(list)
    # Great Expectations hashes every column that it is given, twice.
    rows = site.visitors[sorted({watch.arguments.get("column", "source") for watch in watches})]
    for watch, result in zip(watches, validate(rows, suite), strict=True):
        key, observed = (watch.table, watch.promise), result.result["observed_value"]
        values[key].append(observed * site.weight if watch.expectation == ROW_COUNT else observed)
        if not result.success:
            faults[key].append(watch.fault(observed))
    for (table, promise), observed in values.items():
        fault = "; ".join(faults[table, promise])
        name = f"{promise} ({site.name})" if site.name else promise
        detail = f"for {site.name}, {fault}" if site.name and fault else fault or None
        yield Check(table, name, not fault, False, as_number(min(observed)), detail)


def _volume(site: Site, share_left: float) -> Iterator[Watch]:
    def fault(rows: float) -> str:
        usual = f"where {site.usual_visitors:,.0f} visitors are usual"
        if rows:
            return f"only {site.counted(rows)} came, {usual}. A log may be missing or cut short"
        return f"nothing was logged, {usual}. The logs are late or missing, or the site was down"

    if least := fewest(share_left * site.usual_visitors / site.weight):
        yield Watch(
            "requests", "visitors keep coming", ROW_COUNT, {"min_value": ceil(least)}, fault
        )


def _fusing(site: Site) -> Iterator[Watch]:
    if site.host or not site.usual or site.visitors.empty:
        return
    requests = site.visitors["source_requests"].iloc[0]
    # More requests may be a crawler's, and promise no more visitors.
    expected = min(site.usual_visitors, requests * site.usual["came"]["per_request"])

    def fault(rows: float) -> str:
        return (
            f"{requests:,} requests came from only {site.counted(rows)}, where {expected:,.0f} "
            "are usual. Visitors may be fusing: look for a new proxy (set trusted_proxies), or "
            "an id that is the same for all"
        )

    if least := fewest(GONE * expected / site.weight):
        yield Watch("requests", "visitors stay apart", ROW_COUNT, {"min_value": ceil(least)}, fault)


def _jumps(site: Site) -> Iterator[Watch]:
    for flag, (table, promise, _) in JUMPS.items():
        if (usual := site.usual.get(flag)) and (count := site.visitors[flag].count()):
            # When the others stay away the share rises, and nothing has jumped.
            share = max(usual["highest_share"], usual["visitors"] / site.weight / count)
            most = highest_share(min(1, share), count)
            if most < 1:
                arguments = {"column": flag, "max_value": most}
                yield Watch(table, promise, MEAN, arguments, partial(_jumped, site, flag))


def _all_bots(site: Site) -> Iterator[Watch]:
    """Where no recent day shows people, there is no jump to see."""
    has_people = "is_bot" in site.usual and site.usual["is_bot"]["highest_share"] < NEARLY_ALL
    if not has_people and site.visitors["is_bot"].count() >= FEWEST_TO_BE_ALL_BOTS:
        arguments = {"column": "is_bot", "max_value": NEARLY_ALL}
        fault = partial(_jumped, site, "is_bot")
        yield Watch("sessions", "some visitors are people", MEAN, arguments, fault)


def _jumped(site: Site, flag: str, share: float) -> str:
    words = f"{share:.0%} of {site.counted(site.visitors[flag].count())} {JUMPS[flag][2]}"
    if flag in site.usual:
        words += f", where {site.usual[flag]['highest_share']:.0%} is usual"
    if flag == "is_bot":
        rule = site.visitors["bot_reason"].mode().iloc[0]
        words += f". The rule “{rule}” caught most of them, and no landing or model counts them"
    return words


def _filled(site: Site) -> Iterator[Watch]:
    never_empty = {column.name for column in contract("landings").columns if column.required}
    for flag, usual in site.usual.items():
        if not flag.startswith(("has_", "a_")) or flag in never_empty:
            continue
        count, share = site.visitors[flag].count(), usual["lowest_share"]
        # A rush of visitors without it lowers the share, and empties nothing.
        least = fewest(GONE * min(share * count, usual["visitors"] / site.weight))
        if least and share >= SMALLEST_FILLED_SHARE:
            is_attribute = flag.startswith("a_")
            yield Watch(
                "landings" if is_attribute else "requests",
                "attributes stay filled" if is_attribute else "what tells visitors apart is logged",
                MEAN,
                {"column": flag, "min_value": least / count},
                partial(_emptied, flag, share),
            )


def _emptied(flag: str, usual: float, share: float) -> str:
    field = flag if flag.startswith("a_") else f"the {flag.removeprefix('has_').replace('_', ' ')}"
    return f"{field} is known for {share:.0%} of visitors, where {usual:.0%} is usual"
