"""What a step is: the outputs that it writes for a day, from the inputs that it declares."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.engine.job import Job

Stage = Literal["warehouse", "model", "report"]
LOOK_AHEAD = timedelta(days=2)
"""No step of a day depends, even by way of others, on days later than this."""
LONGEST_GAP = timedelta(days=60)
"""How many days without data a window reaches across, so that a stray old line is in none."""


class Task(NamedTuple):
    step: str
    day: date
    goal: str = ""

    def __str__(self) -> str:
        return f"{self.name} of {self.day}"

    @property
    def name(self) -> str:
        return f"{self.step}:{self.goal}" if self.goal else self.step

    @classmethod
    def parse(cls, name: str, day: date) -> "Task":
        step, _, goal = name.partition(":")
        return cls(step, day, goal)


@dataclass(frozen=True)
class Calendar:
    """The days that have requests, oldest first, and the time of the newest request."""

    days: Sequence[date]
    newest_microsecond: int
    expired: Collection[date] = ()
    record: Any = None
    """What ingest has to say of each day: its lines, and the logs that it refused."""

    def window(self, day: date, count: int) -> Sequence[date]:
        """The last `count` days with data, up to and including `day`."""
        return self.around(day, count + LONGEST_GAP.days)[-count:] if count else []

    def before(self, day: date, count: int = 1) -> Sequence[date]:
        return self.window(day - timedelta(days=1), count)

    def around(self, day: date, back: int, ahead: int = 0) -> Sequence[date]:
        """The days with data, from `back` calendar days before `day` to `ahead` days after it."""
        start = bisect_left(self.days, day - timedelta(days=back))
        return self.days[start : bisect_right(self.days, day + timedelta(days=ahead))]

    def is_provisional(self, day: date, settings: Settings) -> bool:
        """Whether a session of the day's last minute could still be waiting for its click."""
        return self.newest_microsecond <= settled_microsecond(day, settings)


def start_microsecond(day: date, settings: Settings) -> int:
    return int(datetime.combine(day, time(), settings.zone).timestamp()) * 10**6


def settled_microsecond(day: date, settings: Settings) -> int:
    """The end of the day plus the session gap."""
    gap = settings.sessions.gap_minutes * 60 * 10**6
    return start_microsecond(day + timedelta(days=1), settings) + gap


@dataclass(frozen=True)
class Needs:
    """All that an output depends on. Its fingerprint is made of exactly this."""

    inputs: Mapping[str, Sequence[date]]
    """Days of `requests`, of `rejects`, or of the outputs of earlier steps.

    Of an output that each goal has, a goal's task gets its own, or with `name:goal` that goal's.
    Other tasks get all goals'. `checks` stands for the checks of all earlier steps.
    """
    sections: Sequence[str] = ()
    """Top-level names in the settings."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Anything else, as JSON values. The step finds them in `job.facts`."""


@dataclass(frozen=True)
class Step:
    name: str
    stage: Stage
    outputs: tuple[str, ...]
    """A name without a suffix is Parquet, and is a checked table if it has a contract."""
    needs: Callable[..., Needs]
    """Of the settings, the calendar and the day; and of the goal, if it is `per_goal`."""
    build: Callable[["Job"], None]
    """Writes the outputs. In a sharded step it merges the shards' pieces."""
    build_shard: Callable[["Job"], None] | None = None
    bytes_per_request: int = 100
    """About its peak memory, for each request of a shard. It decides what may run side by side."""
    sql: tuple[str, ...] = ()
    """The folders of sql/ that it may run. Editing a query there rebuilds the step."""
    checked: tuple[str, ...] = ()
    """Tables of the record, checked before it builds, and views, checked before it publishes."""
    warns: bool = False
    """Whether it adds to `job.checks` by itself."""
    lasting: tuple[str, ...] = ()
    """Outputs that hold nothing of a single visit, and so outlive the day's expiry."""
    per_goal: bool = False
    """Whether each goal has a task of its own."""
    occurs: Callable[[Calendar, date], bool] = lambda *_: True
    """On which days it has a task. A week's step has one on the week's last day with data."""
    pages: Mapping[str, str] = field(default_factory=dict)
    """Outputs that go to the reports folder, and their names there as strftime patterns."""
    revision: int = 1
    """Raised when a change to its Python alters its results, so that stored days are rebuilt."""
