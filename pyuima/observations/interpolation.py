"""Rules for the value of a series between its observations.

Each takes the values at or before, and at or after, the new times (NaN where there is none), and which times were hit.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array

Rule = Callable[[Array, Array, NDArray[Any]], Array]

INTERPOLATIONS: dict[str, Rule] = {
    **dict.fromkeys(("pt", "previous"), lambda before, after, hit: before),
    **dict.fromkeys(("nt", "next"), lambda before, after, hit: after),
    **dict.fromkeys(("lin", "linear"), lambda before, after, hit: (before + after) / 2),
    **dict.fromkeys(("none", "exact"), lambda before, after, hit: np.where(hit, before, np.nan)),
}
