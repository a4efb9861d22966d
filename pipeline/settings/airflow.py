"""Settings of the DAGs. None of them changes a table."""

from pydantic import BaseModel, ConfigDict, Field

from pipeline.settings.base import Section


class Notifier(BaseModel):
    """An Airflow notifier's class. All other keys are its arguments."""

    model_config = ConfigDict(extra="allow", frozen=True)

    use: str


class AirflowSettings(Section):
    hour: int = Field(1, ge=0, le=23)
    retries: int = Field(2, ge=1)
    retry_seconds: int = Field(30, ge=1)
    timeout_minutes: int = Field(180, ge=1)
    silence_hours: float = Field(26, ge=0)
    notifiers: tuple[Notifier, ...] = ()
