"""Boiling a day down to totals. Those of each goal are exact; a busy day's lists are estimates."""

from collections import Counter, defaultdict
from typing import Any

from pipeline.attributes.choice import bins_of
from pipeline.attributes.names import HISTORY, PREFIX, attribute_name
from pipeline.engine.job import Job
from pipeline.report.evidence import rows_in
from pipeline.report.ranking import stated_ranking
from pipeline.report.totals import DayTotals, GoalTotals, Row
from pipeline.settings.privacy import FEWEST_VISITORS

SAMPLED_VISITS = 50_000
SMALLEST_SHARE = 0.005
MOST_REJECTS = 5
LEFT_OUT = (
    # They would "explain" any change between days, or drift while a young warehouse fills up.
    *("weekend", "holiday", *set(HISTORY) - {"earlier_visits"}),
    # They would make nearly every landing a segment of its own, or repeat another attribute.
    *("day_phase", "hour", "brand", "network", "city", "referrer_path", "referrer_kind"),
)


def total_day(job: Job) -> None:
    visits: Counter[str | None] = Counter()
    landings_by_hour = [0] * 24
    for row in job.select("marts/visit_totals").to_pylist():
        visits[row["bot_reason"]] += row["sessions"]
        landings_by_hour[row["clock_hour"]] += 0 if row["bot_reason"] else row["landings"]
    # Visitor ids are a keyed hash, so a range of them is a random sample.
    share = min(1.0, SAMPLED_VISITS / max(visits[None], 1))
    sample = {"last_visitor": int(share * 2**63) - 1}
    lists = sample | {"scale": 1 / share, "fewest_visitors": job.facts["fewest_visitors"]}
    ignored = {attribute_name(name.removeprefix(PREFIX)) for name in job.settings.model.ignore}
    failed = rows_in(job.files("checks"), passed=False)
    goals = _goals(job, sample, failed)
    totals = DayTotals(
        day=job.day,
        **_traffic(rows_in(job.files("traffic"))),
        **job.select("marts/people_totals", **sample).to_pylist()[0],
        landings_by_hour=landings_by_hour,
        visits=visits[None],
        bots={reason: count for reason, count in visits.most_common() if reason},
        goals=goals,
        **_rejects(job),
        **{fate: job.facts["lines"][fate] for fate in ("repeated", "filtered")},
        failed_checks=[
            {name: row[name] for name in ("table_name", "expectation", "detail")}
            for row in failed
            if not any(goal.untracked in row["detail"] for goal in goals.values() if goal.untracked)
        ],
        sampled_share=share,
        pages=job.select("marts/page_totals", **lists).to_pylist(),
        sources=job.select("marts/source_totals", **lists).to_pylist(),
    )
    job.write_json("totals.json", totals.to_json())
    segments = job.select(
        "marts/segment_totals",
        **lists | {"fewest_visitors": FEWEST_VISITORS},
        smallest_share=SMALLEST_SHARE,
        left_out=[*LEFT_OUT, *ignored, *bins_of(job.settings)],
    )
    job.write("segment_totals", segments)


def _traffic(rows: list[Row]) -> dict[str, Any]:
    servers: dict[str, list[int]] = defaultdict(lambda: [0] * 24)
    kinds: Counter[str] = Counter()
    errors = [0] * 24
    for row in rows:
        servers[row["server"]][row["hour"]] += row["requests"]
        kinds[row["kind"]] += row["requests"]
        errors[row["hour"]] += row["server_errors"]
    return {
        "requests_by_server": dict(sorted(servers.items())),
        "requests_by_kind": dict(kinds.most_common()),
        "server_errors_by_hour": errors,
    }


def _rejects(job: Job) -> dict[str, Any]:
    if not job.days("rejects"):
        return {}
    from pipeline.ingest.parsing import LINE_BITS

    rows = job.select("marts/reject_totals", line_limit=1 << LINE_BITS).to_pylist()
    lines = sum(row["line_count"] for row in rows)
    own = [row for row in rows if not row.pop("is_outside")]
    rejected = sum(row["line_count"] for row in own)
    return {
        "rejected": rejected,
        "rejected_nearby": lines - rejected,
        "rejects": own[:MOST_REJECTS],
    }


def _goals(job: Job, sample: dict[str, int], failed: list[Row]) -> dict[str, GoalTotals]:
    names = job.settings.goal_names
    counted = {
        row.pop("goal"): row for row in job.select("marts/goal_totals", **sample).to_pylist()
    }
    pairs = job.select("marts/goal_pairs", **sample).to_pylist() if len(names) > 1 else []
    goals = {}
    for name in names:
        champions = rows_in(job.files("metrics", goal=name), model="champion")
        ranking = stated_ranking(champions[0]) if champions else None
        # A rare goal that nobody has met yet is not tracked either, but raises no warning.
        warnings = " ".join(row["detail"] for row in failed)
        lapses = rows_in(job.files("goal_days", goal=name), is_tracked=False)
        goals[name] = GoalTotals(
            **counted.get(name, {}),
            also_reached={
                row["other_goal"]: row["share_of_landings"] for row in pairs if row["goal"] == name
            },
            untracked=next((row["reason"] for row in lapses if row["reason"] in warnings), None),
            ranking=vars(ranking) if ranking else None,
        )
    return goals
