"""A project's settings, read from clicksift.toml."""

import os
import tomllib
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import ByteSize, Field, ValidationError, field_validator

from pipeline.errors import UsageError
from pipeline.settings.airflow import AirflowSettings
from pipeline.settings.base import Section
from pipeline.settings.checks import UserCheck
from pipeline.settings.goals import CLICK, ClickGoal, Goal, GoalName
from pipeline.settings.model import AttributeSettings, ModelSettings
from pipeline.settings.next_page import NextPageSettings
from pipeline.settings.privacy import PrivacySettings
from pipeline.settings.sources import Source
from pipeline.settings.traffic import BotSettings, PageSettings, SessionSettings

SETTINGS_FILE = "clicksift.toml"


class Settings(Section):
    timezone: str = "UTC"
    shards: int | None = Field(None, ge=1, le=1024)
    seed: int = Field(0, ge=0, lt=2**32)
    memory: ByteSize = Field(ByteSize(2 * 10**9), ge=10**9)
    warehouse: str = "warehouse"
    reports: str = "reports"
    cache: ByteSize = ByteSize(20 * 10**9)
    sources: tuple[Source, ...] = ()
    pages: PageSettings = PageSettings()
    sessions: SessionSettings = SessionSettings()
    bots: BotSettings = BotSettings()
    goal: ClickGoal = ClickGoal()
    goals: dict[GoalName, Goal] = Field(default_factory=dict)
    checks: tuple[UserCheck, ...] = ()
    attributes: AttributeSettings = AttributeSettings()
    model: ModelSettings = ModelSettings()
    next_page: NextPageSettings = NextPageSettings()
    privacy: PrivacySettings = PrivacySettings()
    airflow: AirflowSettings = AirflowSettings()

    @field_validator("timezone")
    @classmethod
    def must_be_a_known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"'{name}' is no time zone; write it like Europe/Amsterdam") from None
        return name

    @property
    def goal_names(self) -> list[str]:
        return [CLICK, *self.goals]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


def project_folder(given: str | os.PathLike[str] | None = None) -> Path:
    return Path(given or os.environ.get("CLICKSIFT_PROJECT") or ".").expanduser().resolve()


def load_settings(folder: Path) -> Settings:
    path = folder / SETTINGS_FILE
    if not path.exists():
        return Settings()
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Settings.model_validate(given, context={"folder": folder})
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path}: {error}") from None
    except ValidationError as error:
        faults = (
            f"{path}: {'.'.join(map(str, fault['loc'])) or 'top level'}: "
            + fault["msg"].removeprefix("Value error, ").replace("valid tuple", "list, like [...]")
            for fault in error.errors()
        )
        raise UsageError("\n".join(faults)) from None
