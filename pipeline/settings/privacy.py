"""How long rows about single visitors are kept."""

from datetime import date, timedelta

from pydantic import Field

from pipeline.settings.base import Section

FEWEST_VISITORS = 3
"""What outlives its day names a page, a tag or a referrer only if so many visitors share it."""


class PrivacySettings(Section):
    retention_days: int | None = Field(default=None, ge=1, le=36_500, strict=True)

    @property
    def fewest_visitors(self) -> int:
        """For totals, pages, paths, exits and rules, which outlive an expiry."""
        return 1 if self.retention_days is None else FEWEST_VISITORS

    def first_kept_day(self, today: date) -> date:
        return today - timedelta(days=self.retention_days) if self.retention_days else date.min
