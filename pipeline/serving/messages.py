"""What a caller sends to be scored, and what comes back. The OpenAPI description is made of it."""

from datetime import date, datetime
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec
from msgspec import Meta, Struct

from pipeline.errors import DataError, UsageError

LARGEST_BODY = 2**18
"""In bytes."""
MOST_ACTIONS = 500
MOST_NEXT_PAGES = 20
MOST_NAMES = 100
"""Of goals, and of attributes."""

Time = Annotated[
    datetime | None, Meta(description="ISO 8601; without an offset, on the project's clock.")
]
Name = Annotated[str, Meta(max_length=200)]
Attributes = Annotated[
    dict[Name, str | int | float | bool | None],
    Meta(max_length=MOST_NAMES, description="The source's own further fields."),
]
Goals = Annotated[
    list[Name], Meta(max_length=MOST_NAMES, description="By default, all that have a model.")
]
Probability = Annotated[float, Meta(ge=0, le=1)]


class NoModelError(DataError):
    """Nothing has been trained that could answer."""


class Action(Struct, forbid_unknown_fields=True):
    """A page view, or with `event` an event."""

    url: str | None = None
    event: str | None = None
    time: Time = None

    def __post_init__(self) -> None:
        if not (self.url or self.event):
            raise ValueError("An action needs `url` or `event`")


class Request(Struct, forbid_unknown_fields=True):
    """A visit's first request, as the site's log would have it. It is made now, unless `time`."""

    url: Annotated[str, Meta(min_length=1)]
    referrer: str | None = None
    user_agent: str | None = None
    ip: str | None = None
    visitor: str | int | None = None
    cookie: str | None = None
    time: Time = None
    attributes: Attributes | None = None
    then: Annotated[
        list[Action], Meta(max_length=MOST_ACTIONS, description="The visit since its landing.")
    ] = []
    goals: Goals | None = None
    explain: Annotated[bool, Meta(description="Whether to give reasons and patterns.")] = False
    next_pages: Annotated[int, Meta(ge=0, le=MOST_NEXT_PAGES)] = 0


class Reason(TypedDict):
    """What an attribute, or a few together, add to the log odds."""

    items: list[str]
    effect: float


class Pattern(TypedDict):
    """A finding that the landing matches: of those who meet the goal, or of those who do not."""

    items: list[str]
    target: Literal["clickers", "leavers"]


class Score(TypedDict):
    probability: Probability
    reasons: NotRequired[list[Reason]]
    patterns: NotRequired[list[Pattern]]


class NextPage(TypedDict):
    page: str
    probability: Probability


class Answer(TypedDict):
    model_day: Annotated[str, Meta(description="The last day that the models learned from.")]
    goals: dict[str, Score]
    next_pages: NotRequired[list[NextPage]]


class Health(TypedDict):
    model_day: date
    visitors_day: Annotated[date | None, Meta(description="The last day of visitors' history.")]
    goals: list[str]
    warning: Annotated[str | None, Meta(description="Why newer models cannot be looked for.")]


class Failure(TypedDict):
    error: str


_decode = msgspec.json.Decoder(Request).decode


def request_in(body: bytes) -> Request:
    try:
        return _decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UsageError(f"The request cannot be read. {error}.") from None


def request_of(fields: dict[str, Any]) -> Request:
    try:
        return msgspec.convert(fields, Request)
    except msgspec.ValidationError as error:
        raise UsageError(f"The request cannot be read. {error}.") from None
