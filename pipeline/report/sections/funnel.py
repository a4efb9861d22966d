"""From visits to the rarest goal, each step beside the one before it."""

from pipeline.report.evidence import Evidence, Row


def build(evidence: Evidence) -> Row:
    totals = {goal: evidence.total(goal) for goal in evidence.goals}
    goals = sorted(
        filter(lambda g: totals[g].labelled, totals), key=lambda g: -(totals[g].rate or 0)
    )
    return {
        "funnel": [
            {
                "goal": goal,
                "reached": totals[goal].reached,
                "rate": totals[goal].rate,
                "after": previous,
                "share_of_previous": _share_that_goes_on(evidence, previous, goal),
            }
            for previous, goal in zip([None, *goals], goals, strict=False)
        ]
    }


def _share_that_goes_on(evidence: Evidence, previous: str | None, goal: str) -> float | None:
    """Goals need not be nested, so this is no ratio of their counts."""
    if previous is None:
        return None
    days = [day.goal(previous) for day in evidence.days if not day.goal(goal).untracked]
    days = [day for day in days if not day.untracked]
    both = sum(day.reached * day.also_reached.get(goal, 0) for day in days)
    return both / reached if (reached := sum(day.reached for day in days)) else None
