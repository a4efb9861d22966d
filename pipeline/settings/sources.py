"""Settings that act at the door, on data that `requests` does not keep."""

from pipeline.settings.base import Section


class Source(Section):
    paths: tuple[str, ...] = ()
