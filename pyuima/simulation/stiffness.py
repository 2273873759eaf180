"""How fast the drift pulls, which sets the length of a safe step."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.codegen.derivatives import Derivatives
from pyuima.codegen.graph import as_term
from pyuima.codegen.source import array_function
from pyuima.model.model import Model

#: Euler's step is taken for exact, to about 1% in a variance, if it is this share of the model's fastest time scale.
SHORT_STEP = 0.02


def drift_eigenvalues(model: Model, theta: Array, states: Array, times: Array | float) -> NDArray[np.inexact]:
    """Of the drift's Jacobian at `states` (equation, point), as (point, equation). An undefined slope counts as 0."""
    slopes = np.nan_to_num(_jacobian(model)(states, [times], theta), posinf=0, neginf=0)
    return np.linalg.eigvals(slopes.T.reshape(-1, len(states), len(states)))


@functools.lru_cache(maxsize=64)
def _jacobian(model: Model) -> Callable[..., Array]:
    derivative = Derivatives()
    slopes = [derivative(as_term(entry), as_term(state)) for entry in model.drift for state in model.states]
    return array_function([model.states, [model.time], model.symbols], slopes)
