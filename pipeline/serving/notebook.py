"""How a model shows itself in a notebook: its day, its quality and its weights."""

from datetime import date
from html import escape
from itertools import product
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.attributes.items import in_words, missing_item
from pipeline.engine.planner import Planner
from pipeline.models.model import Model
from pipeline.models.names import STAND_IN_DAYS
from pipeline.models.stored import ModelInUse

SHOWN_WEIGHTS = 15
WEIGHTS = pa.schema({"items": pa.list_(pa.string()), "effect": pa.float64()})

Quality = dict[str, Any] | None


def last_quality(planner: Planner, goal: str, last_day: date) -> Quality:
    for day in reversed(planner.calendar.window(last_day, STAND_IN_DAYS)):
        for file in planner.stored_files("metrics", day, goal):
            for row in pq.ParquetFile(file).read().to_pylist():
                if row["model"] == "champion" and row["auc"] is not None:
                    return row
    return None


def weights_of(model: Model) -> pa.Table:
    # In the order of their codes.
    items = [
        [missing_item(one.name), f"{one.name}=(rare)", *one.items()]
        for one in model.vocabulary.attributes
    ]
    rows = [
        {"items": cell, "effect": effect}
        for term, table in model.tables.items()
        for cell, effect in zip(product(*(items[p] for p in term)), table.tolist(), strict=True)
        if effect
    ]
    return pa.Table.from_pylist(sorted(rows, key=lambda row: -abs(row["effect"])), WEIGHTS)


def headline(goal: str, champion: ModelInUse, quality: Quality) -> str:
    learned = f"The {goal} model of {champion.source.day}, at a rate of {champion.model.rate:.1%}"
    if not quality:
        return f"{learned}. No day has been judged yet."
    return (
        f"{learned}. On {quality['day']}, that of {quality['model_day']} had an AUC of "
        f"{quality['auc']:.3f} on {quality['landings']:,} landings."
    )


def view(goal: str, champion: ModelInUse, quality: Quality) -> str:
    rows = "".join(
        f"<tr><td>{escape(', '.join(map(in_words, row['items'])))}</td>"
        f"<td><code>{escape(' & '.join(row['items']))}</code></td>"
        f"<td>{row['effect']:+.2f}</td></tr>"
        for row in weights_of(champion.model)[:SHOWN_WEIGHTS].to_pylist()
    )
    return (
        f"<p>{escape(headline(goal, champion, quality))} {escape(champion.note or '')}</p>"
        f"<table><tr><th>Landings</th><th>Items</th><th>Log odds</th></tr>{rows}</table>"
    )
