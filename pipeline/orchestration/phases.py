"""Cutting a stage's steps into as few Airflow tasks as its sharded steps allow."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.engine.step import Stage, Step
from pipeline.steps.registry import STEPS
from pipeline.warehouse.contracts import table_names


@dataclass(frozen=True)
class Phase:
    """One task: it merges a sharded step, builds plain ones, and plans the next one's shards."""

    stage: Stage
    merged: Step | None
    built: tuple[Step, ...]
    split: Step | None

    @property
    def task_id(self) -> str:
        if self.merged:
            return f"merge_{self.merged.name}"
        return f"build_{self.built[0].name if len(self.built) == 1 else self.stage}"

    @property
    def description(self) -> str:
        parts = [f"merges the shards of `{self.merged.name}`"] if self.merged else []
        parts += [f"builds `{step.name}`" for step in self.built]
        parts += [f"plans the shards of `{self.split.name}`"] if self.split else []
        return f"This task {', '.join(parts)}. It publishes only what passes its checks."

    @property
    def tables(self) -> list[str]:
        steps = [self.merged, *self.built] if self.merged else self.built
        return [output for step in steps for output in step.outputs if output in table_names()]


def phases_of(stage: Stage, steps: Sequence[Step] = STEPS) -> list[Phase]:
    phases: list[Phase] = []
    merged: Step | None = None
    built: list[Step] = []
    for step in (step for step in steps if step.stage == stage):
        if step.build_shard:
            phases.append(Phase(stage, merged, tuple(built), step))
            merged, built = step, []
        else:
            built.append(step)
    return [*phases, Phase(stage, merged, tuple(built), None)]
