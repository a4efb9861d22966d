"""Click rates of the largest plain groups: something to go by while no pattern stands out."""

from collections.abc import Iterator
from dataclasses import dataclass

from pipeline.report.scored import ScoredLandings
from pipeline.report.uncertainty import design_effect, rate_interval, rests_on_a_handful

GROUPS_PER_ATTRIBUTE = {"referrer_kind": 3, "device": 2, "earlier_visits": 1, "entry_page": 3}


@dataclass(frozen=True)
class Group:
    item: str
    landings: int
    click_rate: float
    click_rate_low: float
    click_rate_high: float


def largest_groups(rows: ScoredLandings, scale: float) -> Iterator[Group]:
    for attribute, limit in GROUPS_PER_ATTRIBUTE.items():
        for item in rows.commonest(attribute, limit):
            members = rows.matching([item])
            if members.all() or rests_on_a_handful(rows.addresses[members]):
                continue
            clicked = rows.clicked[members]
            effect = design_effect(clicked, rows.visitors[members])
            interval = rate_interval(int(clicked.sum()), len(clicked), effect)
            yield Group(item, round(len(clicked) * scale), float(clicked.mean()), *interval)
