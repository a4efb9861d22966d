"""The thesis's offline study, §5.4: learn from some days, and test on the next."""

from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import Any

import pyarrow as pa

from pipeline.models import champion
from pipeline.models.metrics import Evaluation, labelled_evaluation
from pipeline.models.model import Scorer, probabilities_of
from pipeline.models.samples import Sample, Window
from pipeline.models.thesis import Encoded
from pipeline.models.training import TrainingData
from pipeline.models.trees import Tree
from pipeline.patterns.transactions import Pattern
from pipeline.settings import Settings

COVERAGES = (1, 2, 3, 4)
SAMPLE_SIZES = range(1000, 10_001, 1000)
Rows = list[dict[str, Any]]
Progress = Callable[[str, int, int], None]


def offline_study(
    window: Window, test: pa.Table, settings: Settings, progress: Progress
) -> dict[str, Rows]:
    """`window` holds every labelled landing of the training days, and has both classes."""
    chosen, steps = settings.model, len(SAMPLE_SIZES) + 2
    encoded = Encoded(
        window.undersample(chosen.sample_size, chosen.balance_ratio, chosen.decay), settings
    )
    study = _Study(encoded, test)
    progress("Undersampling", 0, steps)
    results = {
        "undersampling": study.undersampling(
            window.sample(window.positives, window.negatives), settings
        )
    }

    progress("Coverage", 1, steps)
    miner, candidates = encoded.miner, encoded.candidates
    results["coverages"] = [
        {"coverage": coverage} | study.statistics(selected) | study.aucs(selected, selected)
        for coverage, selected in miner.select(candidates, COVERAGES).items()
    ]
    coverages = (chosen.augmented_coverage, chosen.pattern_only_coverage)
    results["sample_sizes"] = []
    for done, size in enumerate(SAMPLE_SIZES, 2):
        progress(f"{size:,} patterns", done, steps)
        selected = miner.select(miner.candidates(size, shortening=chosen.shortening), coverages)
        few, many = (selected[coverage] for coverage in coverages)
        results["sample_sizes"].append(
            {
                "size": size,
                "augmented": study.statistics(few),
                "pattern_only": study.statistics(many),
            }
            | study.aucs(few, many)
        )

    classifiers = study.originals | study.with_patterns(*(encoded.selections[c] for c in coverages))
    if model := champion.train(TrainingData(window, settings)).model:
        classifiers["champion"] = model
    evaluation = study.evaluate(classifiers)
    results["classifiers"] = [
        {"classifier": name}
        | evaluation.metrics(name, encoded.sample.threshold)
        | (evaluation.difference(name, "nb_original") or {})
        for name in classifiers
    ]
    results["curves"] = [
        {"classifier": name} | point for name in classifiers for point in evaluation.curves(name)
    ]
    return results


class _Study:
    def __init__(self, encoded: Encoded, test: pa.Table) -> None:
        self._encoded, self._test = encoded, test
        self._aucs: dict[tuple[tuple[Pattern, ...], ...], dict[str, float]] = {}
        self.originals: dict[str, Scorer] = {
            "nb_original": encoded.naive_bayes(),
            "tree_original": Tree(encoded),
        }

    def evaluate(self, classifiers: Mapping[str, Scorer]) -> Evaluation:
        return labelled_evaluation(self._test, probabilities_of(classifiers, self._test))

    def undersampling(self, everything: Sample, settings: Settings) -> Rows:
        whole, cut = Encoded(everything, settings), self._encoded.sample.threshold
        classifiers: dict[str, tuple[Scorer, float]] = {
            "nb_undersample": (self.originals["nb_original"], cut),
            "nb_no_undersample": (whole.naive_bayes(), everything.threshold),
            "tree_undersample": (self.originals["tree_original"], cut),
            "tree_no_undersample": (Tree(whole), everything.threshold),
        }
        evaluation = self.evaluate({name: model for name, (model, _) in classifiers.items()})
        return [
            {"classifier": name} | evaluation.metrics(name, threshold)
            for name, (_, threshold) in classifiers.items()
        ]

    def with_patterns(
        self, added: Sequence[Pattern], alone: Sequence[Pattern]
    ) -> dict[str, Scorer]:
        encoded = self._encoded
        return {
            "nb_pattern_only": encoded.naive_bayes(alone, attributes=False),
            "nb_augmented": encoded.naive_bayes(added),
            "tree_pattern_only": Tree(encoded, alone, attributes=False),
            "tree_augmented": Tree(encoded, added),
        }

    def aucs(self, added: Sequence[Pattern], alone: Sequence[Pattern]) -> dict[str, float]:
        # Larger samples often end in the same selection.
        if (key := (tuple(added), tuple(alone))) not in self._aucs:
            counts = self.evaluate(self.with_patterns(added, alone)).counts
            self._aucs[key] = {name: one.auc for name, one in counts.items()}
        return self._aucs[key]

    def statistics(self, patterns: Sequence[Pattern]) -> dict[str, Any]:
        """On the balanced training set, as in the thesis."""
        described = self._encoded.miner.describe(patterns)
        rows = len(self._encoded.sample.rows)
        measures: dict[str, list[float]] = {
            "median_length": [len(one.items) for one in described],
            "median_frequency": [(one.positives + one.negatives) / rows for one in described],
            "median_information_gain": [one.information_gain for one in described],
        }
        medians = {name: median(values) if values else None for name, values in measures.items()}
        return {"patterns": len(patterns)} | medians
