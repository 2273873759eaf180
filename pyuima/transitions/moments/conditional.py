"""The table of methods, and the conditional mean and covariance over steps."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError, choose
from pyuima.model.model import Model
from pyuima.transitions.moments.differences import Direct, Expanded
from pyuima.transitions.moments.expansion import ItoTaylor
from pyuima.transitions.moments.generator import formula_function, generator
from pyuima.transitions.moments.joints import kink_formulas
from pyuima.transitions.moments.method import WORKING_TOLERANCE, Method
from pyuima.transitions.moments.series import Series, closed_system
from pyuima.transitions.moments.spectral import Spectral
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.moments.systems import Simulated, Tensor

#: From a model, steps and an order to a method.
Maker = Callable[[Model, Steps, int], Method]


class Either(Method):
    """Of two methods it keeps to one while that is accurate, so that the moments stay smooth in the parameters."""

    def __init__(self, model: Model, steps: Steps, order: int, first: Maker, second: Maker) -> None:
        super().__init__(model, steps, order)
        self.current, self.other = first(model, steps, order), second(model, steps, order)
        self._follow()

    def moments(self, thetas: Array) -> Array:
        self.error(thetas[0])
        return self.current.moments(thetas)

    def error(self, theta: Array) -> float:
        self.current.tolerance = self.other.tolerance = self.tolerance
        error = self.current.error(theta)
        if error > self.tolerance and (other_error := self.other.error(theta)) < error / 2:
            self.current, self.other, error = self.other, self.current, other_error
        self._follow()
        return error

    def for_survey(self) -> Method:
        scout = copy.copy(self)
        scout.current, scout.other = self.current.for_survey(), self.other.for_survey()
        return scout

    def _follow(self) -> None:
        self.name, self.effort = self.current.name, max(self.current.effort, self.other.effort)


def automatic(model: Model, steps: Steps, order: int = 2) -> Method:
    """The series where it closes; else collocation for one equation, and for several the cheapest that is accurate.

    For one equation, the expansion stands in over short steps from states that span too many decades for a grid, and
    comes first where the coefficients vary in time, as collocation then solves an equation for each step.
    """
    if closed_system(model, order) is not None:
        return Series(model, steps, order)
    if model.equation_number > 1:
        has_grid = model.equation_number == 2 and not generator(model).depends_on_time
        at_any_step: Maker = functools.partial(Either, first=Tensor, second=Simulated) if has_grid else Simulated
        if kink_formulas(model):
            return at_any_step(model, steps, order)
        return Either(model, steps, order, ItoTaylor, at_any_step)
    if kink_formulas(model):
        return Spectral(model, steps, order)
    if generator(model).depends_on_time and np.ptp(steps.times) > 0:
        return Either(model, steps, order, ItoTaylor, Spectral)
    return Either(model, steps, order, Spectral, ItoTaylor)


METHODS: dict[str, Callable[..., Method]] = {
    "auto": automatic,
    **{kind.name: kind for kind in (Series, Spectral, Direct, Expanded, ItoTaylor, Tensor, Simulated)},
}


def moment_method(model: Model, steps: Steps, order: int = 2, method: str = "auto", grid: Any = None) -> Method:
    """The method that the user names, set up for these steps."""
    kind = choose(METHODS, method, "method")
    if grid is None:
        return kind(model, steps, order)
    if kind not in (Direct, Expanded):
        raise InputError(f'Only the methods "direct" and "expanded" take a grid, and method is "{method}".')
    return kind(model, steps, order, grid)


def in_domain(model: Model, theta: Array, steps: Steps) -> np.ndarray:
    """Whether the drift and the diffusion have a value as each step begins."""
    coefficients = formula_function(model.states, model.time, model.symbols, (*model.drift, *model.diffusion))
    return np.isfinite(coefficients(steps.states.T, [steps.times + 1e-9 * steps.lengths], theta).sum(axis=0))


def symmetric(upper: Array, dimension: int) -> Array:
    """The array (i, j, ...) whose upper triangle runs along the first axis of `upper`."""
    return upper[triangle_positions(dimension)]


@functools.cache
def triangle_positions(dimension: int) -> np.ndarray:
    """For each entry of a symmetric matrix, its position in the upper triangle."""
    positions, (rows, columns) = np.zeros((dimension, dimension), dtype=int), np.triu_indices(dimension)
    positions[rows, columns] = positions[columns, rows] = np.arange(len(rows))
    return positions


def shift_and_covariance(moments: Array, dimension: int) -> tuple[Array, Array]:
    """The mean (i, ...) and the covariance (i, j, ...) of the increments, from moments along the first axis."""
    shift = moments[:dimension]
    return shift, symmetric(moments[dimension:], dimension) - shift[:, None] * shift


def conditional_moments(model: Model, theta: Array, steps: Steps) -> tuple[Array, Array]:
    """The mean (step, d) and the covariance (step, d, d) of each step's end, or a refusal. Jumps are left out."""
    method = automatic(model, steps)
    method.tolerance = WORKING_TOLERANCE
    method.checked_error(theta)
    shift, covariance = shift_and_covariance(method(theta), model.equation_number)
    return steps.states + shift.T, covariance.transpose(2, 0, 1)
