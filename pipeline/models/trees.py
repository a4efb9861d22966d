"""The thesis's other classifier, a decision tree grown by entropy. Only experiments use it."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.tree import DecisionTreeClassifier

from pipeline.models.thesis import Encoded
from pipeline.models.vocabulary import Codes
from pipeline.patterns.transactions import Pattern

LEAST_LEAF = 5


class Tree:
    """Scores as `Model` does. In place of C4.5's pruning, a split must pay for its own naming."""

    def __init__(
        self, encoded: Encoded, patterns: Sequence[Pattern] = (), *, attributes: bool = True
    ) -> None:
        self.vocabulary, self._patterns, self._attributes = encoded.vocabulary, patterns, attributes
        sample = encoded.sample
        features = self._features(encoded.codes, len(sample.rows))
        self._tree = DecisionTreeClassifier(
            criterion="entropy",
            min_samples_leaf=LEAST_LEAF,
            min_impurity_decrease=math.log2(features.shape[1] + 1) / len(sample.rows),
            random_state=0,
        ).fit(features, sample.labels)
        nodes = self._tree.tree_
        negatives, positives = nodes.value[:, 0].T * nodes.n_node_samples
        self._log_odds = np.log((positives + 1) / (negatives + 1)) + logit(sample.threshold)

    def log_odds(self, codes: Codes, count: int) -> np.ndarray:
        return self._log_odds[self._tree.apply(self._features(codes, count))]

    def _features(self, codes: Codes, count: int) -> sparse.csr_array:
        """A column for each pattern and each code, after an empty one: a tree needs one."""
        covers = [
            np.zeros(count, bool),
            *(self.vocabulary.covers(p, codes) for p in self._patterns),
        ]
        blocks = [sparse.csr_array(np.column_stack(covers))]
        if self._attributes and codes:
            columns = (np.column_stack(codes) + self.vocabulary.offsets).astype(np.int32).ravel()
            starts = np.arange(count + 1, dtype=np.int32) * len(codes)
            shape = (count, sum(self.vocabulary.sizes))
            blocks.append(sparse.csr_array((np.ones(len(columns), bool), columns, starts), shape))
        return sparse.hstack(blocks, format="csr", dtype=np.float32)
