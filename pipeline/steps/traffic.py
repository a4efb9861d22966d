"""The first look at a day: check its requests, count them, and gather evidence of machines.

Rules about a whole address cross shards, so they are worked out here, before the split.
"""

import re
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.engine.job import Job

BY_NAME = ["excluded", "declared", "referrer spam"]
BY_BEHAVIOUR = ["no agent", "crawler address", "probing", "rotating agents"]
EVIDENCE = ("suspects", "asset_users", "site_evidence", "proposed_corrections", "orders")
RULES = (
    "declared_visitors",
    "crawler_aliases",
    "probing_visitors",
    "agent_rotators",
    "referrers",
    "spam_visitors",
)


def needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    return Needs({"requests": [day]}, ("pages", "bots"))


def build(job: "Job") -> None:
    traffic = job.select("traffic/traffic")
    job.write("traffic", traffic)
    _find_suspects(job)
    has_assets = "asset" in traffic["kind"].to_pylist()
    job.keep("traffic/asset_users", has_assets=has_assets)
    job.keep("traffic/silent_followers", has_assets=has_assets)
    job.keep("traffic/site_evidence", has_assets=has_assets)
    job.keep("traffic/proposed_corrections")
    job.keep("traffic/orders")
    for table in EVIDENCE:
        job.connection.table(table).to_parquet(str(job.path(table)))


def _find_suspects(job: "Job") -> None:
    import pyarrow as pa

    from pipeline.attributes.crawlers import declared_bots
    from pipeline.steps.exclusions import excluded_places

    bots = job.settings.bots
    agents = job.select("traffic/agents")["user_agent"].to_pylist()
    declared = pa.array(declared_bots(agents), pa.string())
    job.connection.register("bot_agents", pa.table({"user_agent": declared}))
    job.keep(
        "traffic/excluded_visitors",
        agents=_containing_any(bots.agents),
        referrers=_containing_any(bots.referrers),
        **excluded_places(job.project, bots.networks),
    )
    for rule in RULES:
        job.keep(f"traffic/{rule}")
    job.keep("traffic/suspects", reasons=BY_NAME + BY_BEHAVIOUR * bots.by_behaviour)


def _containing_any(texts: Sequence[str]) -> str:
    return "|".join(re.escape(text).replace(r"\*", ".*") for text in texts if text)


STEP = Step(
    name="traffic",
    stage="warehouse",
    outputs=("traffic", *EVIDENCE),
    needs=needs,
    build=build,
    sql=("traffic",),
    checked=("requests",),
    lasting=("traffic", "site_evidence"),
)
STEPS = (STEP,)
