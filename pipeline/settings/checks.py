"""The user's own expectations of a day's rows."""

from typing import Any

from pydantic import Field

from pipeline.settings.base import Section


class UserCheck(Section):
    table: str
    expectation: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    blocking: bool = False
