"""Settings of the attributes, the patterns and the click models."""

from pydantic import Field

from pipeline.settings.base import Section


class AttributeSettings(Section):
    pass


class ModelSettings(Section):
    window_days: int = Field(5, ge=1, le=365)
