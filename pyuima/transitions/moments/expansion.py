"""Moments as a Taylor series in the step, sum of tau^k L^k (x - x0)^p / k!, for models that no exact method covers.

The series is only asymptotic, so it serves steps that are short against the dynamics. Its last term gives its error.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.graph import ONE, ZERO, Term
from pyuima.codegen.source import array_function
from pyuima.errors import ModelError
from pyuima.model.model import Model
from pyuima.numerics.blocks import cached_slices
from pyuima.transitions.moments.generator import Operator, Powers, generator, image, monomials_up_to, taylor_polynomial
from pyuima.transitions.moments.joints import kink_formulas
from pyuima.transitions.moments.method import Method
from pyuima.transitions.moments.steps import Steps

#: The series has between these many terms: as many as fit in a budget of operations.
FEWEST_TERMS, MOST_TERMS, OPERATIONS = 2, 8, 6000


class ItoTaylor(Method):
    """Approximate moments of any model with smooth coefficients."""

    name = "expansion"
    tolerance = 1e-4
    advice = "The step is too long for an expansion."

    def __init__(self, model: Model, steps: Steps, order: int = 2, most_terms: int = MOST_TERMS) -> None:
        super().__init__(model, steps, order)
        if kink_formulas(model):
            raise ModelError(
                "An expansion in the step cannot see past the kink of an abs, sign, min, max or comparison of the "
                "state. Use method='auto'."
            )
        self.most_terms = most_terms

    def moments(self, thetas: Array) -> Array:
        groups = (thetas[rows] for rows in cached_slices(len(thetas), 8 * len(self.steps)))
        sums = ([self._terms(group, block).sum(axis=0) for block in self.steps.blocks] for group in groups)
        return np.hstack([np.concatenate(own, axis=2) for own in sums]).swapaxes(0, 1)

    def error(self, theta: Array) -> float:
        return self.with_error(theta)[1]

    @np.errstate(all="ignore")
    def with_error(self, theta: Array) -> tuple[Array, float]:
        """The moments at one vector, and the root mean square of their last term as a relative error."""
        terms = (self._terms(theta[None], block)[:, :, 0] for block in self.steps.blocks)
        last, moments = np.concatenate([(own[-1], own.sum(axis=0)) for own in terms], axis=2)
        shares = self.relative_error(last, moments)
        return moments, math.sqrt(shares.dot(shares) / len(shares))

    def _terms(self, thetas: Array, steps: Steps) -> Array:
        """An array (term, monomial, vector, step)."""
        coefficients, shape = _taylor_coefficients(self.model, self.order, self.most_terms), (len(thetas), len(steps))
        values = coefficients(steps.states.T, [np.broadcast_to(steps.times, shape)], thetas.T[..., None])
        values = values.reshape(-1, len(self.powers), *shape)
        return values * np.cumprod([steps.lengths] * len(values), axis=0)[:, None, None]


@functools.lru_cache(maxsize=64)
def _taylor_coefficients(model: Model, order: int, most_terms: int) -> Callable[..., Array]:
    """(states, [time], parameters) -> L^k y^p / k! at y = 0, for each k and then each monomial p."""
    wanted = [(*powers, 0) for powers in monomials_up_to(model.equation_number, order)]
    iterates, formulas = _Iterates(model), []
    for k in range(1, most_terms + 1):
        before = iterates.operations
        formulas += [iterates(k, powers) / math.factorial(k) for powers in wanted]
        # The work grows by about a constant factor from each term to the next.
        if k >= max(FEWEST_TERMS, order // 2 + 1) and iterates.operations**2 > OPERATIONS * max(before, 1):
            break
    return array_function([model.states, [model.time], model.symbols], formulas)


class _Iterates:
    """L^k y^p at y = 0, where y is the displacement in the states and, last, in time.

    Only the Taylor coefficients of a and S enter, so this grows far more slowly than applying L to a formula k times.
    """

    def __init__(self, model: Model) -> None:
        self.generator, self.variables = generator(model), [*model.states, model.time]
        self.known: dict[tuple[int, Powers], Term] = {}
        self.operators: dict[int, Operator] = {}
        self.operations = 0

    def __call__(self, k: int, powers: Powers) -> Term:
        # Each application of L lowers the degree by two at most, with time counted twice.
        spare = 2 * k - sum(powers) - powers[-1]
        if spare < 0 or k == 0:
            return ZERO if spare < 0 else ONE
        if (k, powers) not in self.known:
            parts = [(value, self(k - 1, lower)) for lower, value in image(self._operator(spare), powers).items()]
            products = [value * iterate for value, iterate in parts if iterate is not ZERO]
            self.known[k, powers] = sum(products, ZERO)
            self.operations += len(products)
        return self.known[k, powers]

    def _operator(self, degree: int) -> Operator:
        if degree not in self.operators:
            coefficients = self.generator.coefficients | {(len(self.variables) - 1,): ONE}
            self.operators[degree] = {
                positions: taylor_polynomial(value, self.variables, degree, self.generator.derivative)
                for positions, value in coefficients.items()
            }
        return self.operators[degree]
