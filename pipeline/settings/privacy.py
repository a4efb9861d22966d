"""How long rows about single visitors are kept."""

from datetime import date, timedelta

from pydantic import Field

from pipeline.settings.base import Section


class PrivacySettings(Section):
    retention_days: int | None = Field(default=None, ge=1, le=36_500, strict=True)

    def first_kept_day(self, today: date) -> date:
        return today - timedelta(days=self.retention_days) if self.retention_days else date.min
