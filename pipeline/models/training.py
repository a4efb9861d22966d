"""What a model is given to learn from, and what it gives back."""

from dataclasses import dataclass

from pipeline.models.model import Model
from pipeline.models.samples import Window
from pipeline.models.thesis import Encoded
from pipeline.settings import Settings


@dataclass(frozen=True)
class TrainingData:
    """One goal's, at the end of a day."""

    history: Window
    settings: Settings
    undersample: Encoded | None = None
    """The thesis's training set and its patterns, unless its window has only one class."""


@dataclass(frozen=True)
class Trained:
    model: Model | None
    window: Window
    rows: int = 0
    """How many sampled rows it learned from."""
    shortage: str | None = None
    """Why there is no model, or only a base rate."""

    @property
    def status(self) -> str:
        if self.model is None:
            return "none"
        return "base_rate" if self.shortage else "trained"
