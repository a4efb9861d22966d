"""The model of the visit so far: the champion's score, scaled, and what the visit has added."""

from collections.abc import Callable
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import logit

from pipeline.attributes.names import attributes_among
from pipeline.models.additive import fit_additive
from pipeline.models.champion import LEAST_PER_CLASS
from pipeline.models.landings import KEY, among, joined
from pipeline.models.metrics import Evaluation
from pipeline.models.model import Model, probabilities_of
from pipeline.models.samples import Window, class_weights
from pipeline.models.training import Trained
from pipeline.models.visit_samples import DEPTHS, FIRST_STEPS, telling_marks, with_marks
from pipeline.models.vocabulary import Vocabulary

MOST_VISITS_PER_CLASS = 20_000
MOST_MARKS = 30


def train(history: Window, read_moments: Callable[[date], pa.Table], champion: Model) -> Trained:
    days = {day: read_moments(day) for day in history.days}
    window = Window({day: among(rows, days[day]) for day, rows in history.reservoirs.items()})
    visits = window.sample(MOST_VISITS_PER_CLASS, MOST_VISITS_PER_CLASS)
    moments = among(pa.concat_tables(days.values()), visits.rows)
    moments = moments.filter(pc.greater(moments["step"], 1)).combine_chunks()
    places = pc.index_in(moments[KEY], visits.rows[KEY].combine_chunks()).to_numpy()
    negatives, positives = np.bincount(visits.labels[np.unique(places)], minlength=2)
    if min(positives, negatives) < LEAST_PER_CLASS:
        shortage = (
            f"Too little data: of the sampled visits that went on after their landing, "
            f"{positives:,} reached the goal later and {negatives:,} did not, and training takes "
            f"{LEAST_PER_CLASS} of each."
        )
        return Trained(None, window, shortage=shortage)

    rows = with_marks(moments, telling_marks(moments, visits.labels[places], MOST_MARKS))
    rows = rows.append_column("visitor_id", visits.rows["visitor_id"].take(places))
    vocabulary = Vocabulary.learn(rows, attributes_among(rows.column_names), {})
    at_landing = logit(champion.probabilities(visits.rows))[places]
    fit = fit_additive(
        vocabulary.encode(rows),
        vocabulary.sizes,
        visits.labels[places],
        offsets=at_landing + window.sampling_offsets(visits)[places],
        days_old=window.days_old(visits)[places],
        weights=np.minimum(1, FIRST_STEPS / rows["step"].to_numpy()) ** 0.5,
        class_weights=visits.class_weights[places],
        cross_rounds=1,
        covariate=at_landing,
    )
    scale, shift = 1 + fit.slope, len(champion.vocabulary.attributes)
    model = Model(
        Vocabulary([*champion.vocabulary.attributes, *vocabulary.attributes]),
        champion.rate,
        scale * champion.bias + fit.bias,
        {term: scale * table for term, table in champion.tables.items()}
        | {tuple(shift + place for place in term): table for term, table in fit.tables.items()},
    )
    return Trained(model, window, len(rows))


def judge(
    model: Model, champion: Model, reservoir: pa.Table, moments: pa.Table
) -> list[dict[str, Any]]:
    """A row of `visit_metrics` for each depth that some visit of the day got to."""
    visits = among(reservoir, moments)
    visits = visits.append_column("weight", pa.array(class_weights(visits)))
    moments = moments.filter(pc.is_in(moments["depth"], pa.array(DEPTHS, pa.int32())))
    names = (attribute.name for attribute in model.vocabulary.attributes)
    rows = joined(with_marks(moments.combine_chunks(), names), visits)
    scores = probabilities_of({"visit": model, "landing": champion}, rows)
    depths, *columns = (rows[n].to_numpy() for n in ("depth", "reached", "visitor_id", "weight"))
    results = []
    for depth in np.unique(depths).tolist():
        chosen = depths == depth
        evaluation = Evaluation(
            {name: values[chosen] for name, values in scores.items()},
            *(column[chosen] for column in columns),
        )
        counts = evaluation.counts["visit"]
        total = counts.positive_count + counts.negative_count
        results.append(
            {
                "depth": depth,
                "visits": round(total),
                "reached": round(counts.positive_count),
                "landing_auc": evaluation.auc("landing")["auc"],
                "rate": counts.positive_count / total,
                "mean_probability": counts.mean_probability,
                "log_loss": counts.log_loss,
            }
            | evaluation.auc("visit")
        )
    return results
