"""Settings of the next-page models."""

from pipeline.settings.base import Section


class NextPageSettings(Section):
    pass
