"""`PatternFeatures`: mined patterns as features, for scikit-learn."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_feature_names_in,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from pipeline.errors import DataError, UsageError
from pipeline.patterns.bitsets import match
from pipeline.patterns.mining import SHORTENINGS, Miner
from pipeline.patterns.statistics import PatternStatistics
from pipeline.patterns.tables import DEFAULT_BINS, TableItems, as_table
from pipeline.patterns.transactions import Pattern, Transactions


class PatternFeatures(TransformerMixin, BaseEstimator):
    """Mines patterns that mark each class, and gives one 0/1 column for each.

    Parameters
    ----------
    encoding : "patterns" for those columns alone; "augmented" to put them after the input's own,
        in which case a frame stays a frame and keeps its types.
    coverage : how many times the selected patterns cover a class. More gives more patterns.
    n_draws : patterns drawn for each class, before shortening and selection.
    max_length : the most items in a pattern.
    bins : quantile bins for numeric columns; 0 takes every number as a category.
    target_class : the one class to mine; by default each in turn, against the rest.
    significant_only : keep only what `clicksift mine` would present, which may be nothing.
    shortening : "best" removal first, or the "random" walk.
    beam : whether a beam search adds candidates.
    random_state : the seed.

    Attributes
    ----------
    patterns_ : one tuple of `column=value` items for each new column.
    statistics_ : their counts, rate, lift and gain in the training data.
    pattern_classes_ : the class that each marks.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "encoding": [StrOptions({"patterns", "augmented"})],
        "coverage": [Interval(Integral, 1, None, closed="left")],
        "n_draws": [Interval(Integral, 1, None, closed="left")],
        "max_length": [Interval(Integral, 1, None, closed="left"), None],
        "bins": [Interval(Integral, 0, None, closed="left")],
        "significant_only": ["boolean"],
        "shortening": [StrOptions(set(SHORTENINGS))],
        "beam": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        encoding: str = "patterns",
        *,
        coverage: int = 4,
        n_draws: int = 1000,
        max_length: int | None = None,
        bins: int = DEFAULT_BINS,
        target_class: Any = None,
        significant_only: bool = False,
        shortening: str = "best",
        beam: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.encoding = encoding
        self.coverage = coverage
        self.n_draws = n_draws
        self.max_length = max_length
        self.bins = bins
        self.target_class = target_class
        self.significant_only = significant_only
        self.shortening = shortening
        self.beam = beam
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        self._validate_params()
        table = as_table(self._validated(X, reset=True))
        if y is None:
            raise UsageError("PatternFeatures requires y to be passed, but the target y is None")
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        check_classification_targets(y)
        self._items = TableItems(table, self.bins)
        rows = Transactions.from_matrix(self._items.encode(table))
        seed = int(check_random_state(self.random_state).randint(2**31))
        found: dict[Pattern, tuple[PatternStatistics, Any]] = {}
        for target in self._targets(y):
            miner = Miner(rows, y == target, seed, self.max_length)
            candidates = miner.candidates(self.n_draws, beam=self.beam, shortening=self.shortening)
            if self.significant_only:
                described = miner.findings(candidates, self.coverage)
            else:
                described = miner.describe(miner.select(candidates, [self.coverage])[self.coverage])
            found |= {statistics.items: (statistics, target) for statistics in described}
        self._numbered: list[Pattern] = list(found)
        self.patterns_ = [tuple(map(self._items.name, pattern)) for pattern in found]
        self.statistics_ = [statistics for statistics, _ in found.values()]
        self.pattern_classes_ = [target for _, target in found.values()]
        return self

    def transform(self, X: Any) -> Any:  # noqa: N803
        check_is_fitted(self)
        data = self._validated(X, reset=False)
        marks = match(self._numbered, self._items.encode(as_table(data))).view(np.uint8)
        if self.encoding == "patterns":
            return marks
        if isinstance(data, np.ndarray):
            return np.hstack([data.astype(object) if data.dtype.kind in "SU" else data, marks])
        columns = dict(zip(self._pattern_names(self._items.columns), marks.T, strict=True))
        if isinstance(data, pl.DataFrame):
            return data.hstack(pl.DataFrame(columns))
        import pandas as pd

        added = pd.DataFrame(columns, index=data.index)
        return pd.concat([data.rename(columns=str), added], axis=1)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        columns = list(_check_feature_names_in(self, input_features))
        kept = columns if self.encoding == "augmented" else []
        return np.array(kept + self._pattern_names(columns), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _pattern_names(self, columns: list[str]) -> list[str]:
        return [
            " & ".join(self._items.name(item, columns) for item in pattern)
            for pattern in self._numbered
        ]

    def _validated(self, data: Any, reset: bool) -> Any:
        is_frame = hasattr(data, "columns")
        return validate_data(
            self, data, reset=reset, skip_check_array=is_frame, dtype=None, ensure_all_finite=False
        )

    def _targets(self, y: np.ndarray) -> list[Any]:
        classes = np.unique(y).tolist()
        if len(classes) < 2:
            raise DataError("y has one class or none, and patterns need two")
        if self.target_class is None:
            return classes[::-1]
        if self.target_class not in classes:
            raise UsageError(f"target_class {self.target_class!r} is not one of {classes}")
        return [self.target_class]
