"""The same numbers on every machine.

The order of a sum, and so its last digits, depends on the BLAS library, its threads and the
processor's instructions. So all is worked out in double precision, where that noise is about
1e-14, and whatever is stored or ranked is rounded far above it.
"""

import numpy as np

from pipeline.arrays import Floats

DECIMALS = 7


def settled(values: Floats) -> Floats:
    # Adding zero takes the sign off a zero.
    return np.round(values, DECIMALS) + 0.0
