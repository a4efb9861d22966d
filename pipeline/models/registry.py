"""The models that are trained for each goal and day. Each is then stored, judged and reported."""

from collections.abc import Callable

from pipeline.models import champion, naive_bayes
from pipeline.models.training import Trained, TrainingData

MODELS: dict[str, Callable[[TrainingData], Trained]] = {
    "nb_original": naive_bayes.train_original,
    "nb_augmented": naive_bayes.train_augmented,
    "nb_pattern_only": naive_bayes.train_pattern_only,
    "champion": champion.train,
}
