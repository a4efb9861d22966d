"""The top of a page: people, visits, each goal and its value."""

from pipeline.report.evidence import Evidence, Row


def build(evidence: Evidence) -> Row:
    days = evidence.days
    people = [day.people for day in days if day.people is not None]
    goals = {goal: evidence.total(goal) for goal in evidence.goals}
    return {
        "days": [day.day for day in days],
        # Totals hold no visitor, so the same person cannot be known on two days.
        "people_a_day": round(sum(people) / len(people)) if people else None,
        "visits": sum(day.visits for day in days),
        "goals": {
            name: {key: getattr(goal, key) for key in ("landings", "reached", "rate", "value")}
            | {"is_tracked": not all(day.goal(name).untracked for day in days)}
            for name, goal in goals.items()
        },
    }
