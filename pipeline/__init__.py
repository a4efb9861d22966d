"""Clicksift from Python. Each name loads its libraries on first use."""

from importlib import import_module
from typing import Any

_HOMES = {
    "connect": "pipeline.runs.opening",
    "load_model": "pipeline.serving.click_model",
    "load_next_page_model": "pipeline.serving.next_page_model",
    "sample_patterns": "pipeline.patterns.sampling",
    "PatternFeatures": "pipeline.patterns.features",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pipeline' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
