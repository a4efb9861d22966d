"""What a visit can achieve."""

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
        return self
