"""Maximum likelihood for a few dozen parameters."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import ThreadpoolController

from pipeline.arrays import Floats

Slopes = Callable[[], tuple[Floats, Floats]]
MAX_STEPS = 25
MAX_HALVINGS = 10


# The matrices are small: further threads would only spin.
@ThreadpoolController().wrap(limits=1, user_api="blas")
def maximise(
    likelihood: Callable[[Floats], tuple[float, Slopes]], prior: Floats, pull: float, cases: int
) -> Floats:
    """Newton's method, with a Gaussian pull towards `prior` that decides when cases are few.

    `likelihood` gives the log-likelihood, and a function for its gradient and information matrix.
    It stops once a step would gain under 0.02% in perplexity.
    """
    point = prior
    value, slopes = likelihood(point)
    for _ in range(MAX_STEPS):
        gradient, information = slopes()
        gradient = gradient - pull * (point - prior)
        step = np.linalg.solve(information + pull * np.eye(len(point)), gradient)
        if gradient @ step / 2 <= 2e-4 * cases:
            break
        for _ in range(MAX_HALVINGS):
            tried, tried_slopes = likelihood(point + step)
            tried -= pull / 2 * np.square(point + step - prior).sum()
            if tried > value:
                point, value, slopes = point + step, tried, tried_slopes
                break
            step /= 2
        else:
            break
    return point
