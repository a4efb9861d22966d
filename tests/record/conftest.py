from tests.ingest.conftest import site

__all__ = ["site"]
