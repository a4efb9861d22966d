"""The steps, each after those that it reads. Their modules import nothing heavy until they run."""

from pipeline.steps import sessions, traffic
from pipeline.steps.step import Step

STEPS: tuple[Step, ...] = (
    traffic.STEP,
    sessions.STEP,
)
