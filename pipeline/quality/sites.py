"""What the default checks watch by itself: each source, and its busiest hosts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

WHOLE_SOURCE = ""
ADDRESS_HOST = "ip.invalid"
"""Only scanners ask for a site by its address."""
WATCHED_HOSTS = 5
# Of its source's visitors. A larger host would only repeat what the source says.
SMALLEST_HOST, LARGEST_HOST = 0.02, 0.9

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Site:
    source_name: str
    """Empty if there is only one source."""
    host: str
    visitors: "pd.DataFrame"
    """Its rows of sql/quality/visitor_sample.sql."""
    weight: float
    """How many visitors a row stands for."""
    usual: Mapping[str, Row]
    """Its rows of sql/quality/usual.sql, by flag."""

    @property
    def name(self) -> str:
        return " in ".join(filter(None, [self.host, self.source_name]))

    @property
    def usual_visitors(self) -> float:
        return float(self.usual["came"]["visitors"]) if self.usual else 0

    @property
    def size(self) -> float:
        return max(1, self.usual_visitors, len(self.visitors) * self.weight)

    def counted(self, rows: float) -> str:
        """So many rows, as visitors."""
        if self.weight > 1:
            return f"about {rows * self.weight:,.0f} visitors"
        return "1 visitor" if rows == 1 else f"{rows:,.0f} visitors"


def sites_of(visitors: "pd.DataFrame", usual: Sequence[Row]) -> Iterator[Site]:
    """Those of the day, and those of recent days, which may have no visitor now."""
    known: dict[int, dict[str, dict[str, Row]]] = defaultdict(lambda: defaultdict(dict))
    for row in usual:
        known[row["source"]][row["site"]][row["flag"]] = row
    sources = sorted({*visitors["source"].unique(), *known})
    for source in sources:
        rows, by_host = visitors[visitors["source"] == source], known[source]
        name = f"the {_ordinal(source + 1)} source" if len(sources) > 1 else ""
        weight = float(rows["weight"].iloc[0]) if len(rows) else 1
        yield (whole := Site(name, WHOLE_SOURCE, rows, weight, by_host[WHOLE_SOURCE]))
        counts = rows["host"].value_counts()
        busy = counts[counts >= SMALLEST_HOST * len(rows)].index
        hosts = (
            Site(name, host, rows[rows["host"] == host], weight, by_host[host])
            for host in sorted({*busy, *by_host} - {WHOLE_SOURCE, ADDRESS_HOST})
        )
        watched = [one for one in hosts if SMALLEST_HOST <= one.size / whole.size <= LARGEST_HOST]
        yield from sorted(watched, key=lambda site: -site.size)[:WATCHED_HOSTS]


def _ordinal(number: int) -> str:
    suffixes = {} if number // 10 % 10 == 1 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{suffixes.get(number % 10, 'th')}"
