"""The pieces in which a large day is built."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shard:
    """A range of visitor ids. Shards in order are the day in order, whatever their number."""

    index: int = 0
    count: int = 1

    @property
    def bounds(self) -> dict[str, int]:
        return {
            "first_visitor": 2**63 * self.index // self.count,
            "last_visitor": 2**63 * (self.index + 1) // self.count - 1,
        }
