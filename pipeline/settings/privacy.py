"""How long rows about single visitors are kept."""

from pydantic import Field

from pipeline.settings.base import Section


class PrivacySettings(Section):
    retention_days: int | None = Field(default=None, ge=1, le=36_500, strict=True)
