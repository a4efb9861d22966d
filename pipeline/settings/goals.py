"""What a visit can achieve."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from pipeline.settings.base import Section, Texts

CLICK = "click"
"""The goal under [goal], which always exists."""


def _not_click(name: str) -> str:
    if name == CLICK:
        raise ValueError(f"the goal '{CLICK}' is set under [goal]")
    return name


# Names become parts of file names.
GoalName = Annotated[
    str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]{0,39}$"), AfterValidator(_not_click)
]


def method_and_pattern(request: str) -> tuple[str | None, str]:
    """`POST /cart/add` in its parts. Without a method, any will do."""
    found = re.fullmatch(r"\s*(?:([A-Za-z]+)\s+)?(\S*[/*].*?)\s*", request)
    if not found:
        raise ValueError(f"write a request like 'POST /cart/add', not {request!r}")
    return found[1] and found[1].upper(), found[2]


class ClickGoal(Section):
    landing: Texts = Field(("*",), min_length=1)
    ignore: Texts = ("/cookie*",)
    reach: Texts = Field(("*",), min_length=1)


class Goal(Section):
    """Any one way meets it."""

    landing: Texts = Field(("*",), min_length=1)
    ignore: Texts = ()
    reach: Texts = ()
    request: Texts = ()
    event: Texts = ()

    @model_validator(mode="after")
    def must_have_a_way(self) -> Self:
        if not (self.reach or self.request or self.event):
            raise ValueError("say what meets the goal, with event, request or reach")
        for request in self.request:
            method_and_pattern(request)
        return self
