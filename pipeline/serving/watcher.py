"""Keeping a scorer up to date with the warehouse, beside the requests that use it."""

import gc
import logging
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from pipeline.errors import DataError, explanation
from pipeline.serving.goal_models import no_model
from pipeline.serving.messages import Health, NoModelError, Request
from pipeline.serving.scorer import Scorer, stored_versions
from pipeline.settings.goals import CLICK
from pipeline.steps.registry import plan
from pipeline.warehouse.project import Project

PAUSE_SECONDS = (1.0, 10.0)
"""The least and the most between two looks. A far or large warehouse is looked at less often."""
PAUSE_PER_LOOK = 20
WARM_UP = Request("https://example.org/", "https://example.net/", "Mozilla/5.0 (Android) Mobile")
"""Describing it loads the lists of agents and domains, for which no caller should wait."""

log = logging.getLogger("uvicorn.error")


class Watcher:
    """A new scorer replaces the old in one assignment, so no request waits or fails."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._stopped = folder, threading.Event()
        self._scorer: Scorer | None = None
        self._versions: Sequence[object] | None = None
        self._trouble: str | None = None
        self._look_seconds = 0.0

    def scorer(self) -> Scorer:
        if self._scorer and self._scorer.goals:
            return self._scorer
        raise NoModelError(self._trouble or "There is no model yet.")

    def health(self) -> Health:
        scorer = self.scorer()
        return {
            "model_day": max(one.after.day for one in scorer.goals.values()),
            "visitors_day": state.day if (state := scorer.arrivals.state) else None,
            "goals": list(scorer.goals),
            "warning": self._trouble,
        }

    def start(self) -> None:
        # Searching the libraries' objects for garbage would hold up requests, again and again.
        gc.freeze()
        self.look()
        threading.Thread(target=self._keep_looking, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def look(self) -> None:
        try:
            self._take_up_changes()
            trouble = None
        # Whatever is wrong with the warehouse or the way to it, the last scorer goes on.
        except Exception as error:
            trouble = explanation(error) or f"The warehouse cannot be read: {error!r}"
        if trouble and trouble != self._trouble:
            log.warning(trouble)
        self._trouble = trouble

    def _keep_looking(self) -> None:
        least, most = PAUSE_SECONDS
        while not self._stopped.wait(min(max(PAUSE_PER_LOOK * self._look_seconds, least), most)):
            self.look()

    def _take_up_changes(self) -> None:
        begun, project = time.monotonic(), Project(self._folder)
        if project.is_outdated:
            # The service only reads, and may have no right to write.
            raise DataError(f"{project.store.url('')} is of an older format. Use `clicksift run`.")
        if not project.exists:
            raise no_model(project, CLICK) if not self._scorer else _gone(project.store.url(""))
        versions = stored_versions(planner := plan(project))
        self._look_seconds = time.monotonic() - begun
        if versions != self._versions:
            scorer = Scorer(planner)
            scorer.arrivals.landing(WARM_UP)
            if self._scorer:
                scorer.fall_back_on(self._scorer)
            self._scorer, self._versions = scorer, versions
        if not (self._scorer and self._scorer.goals):
            raise no_model(project, CLICK)


def _gone(url: str) -> FileNotFoundError:
    return FileNotFoundError(f"The warehouse {url} is not there.")
