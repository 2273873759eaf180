"""The density of a linear or geometric equation with compound Poisson jumps, by Fourier inversion.

With the drift's slope A, a step of length h is its normal part plus the jumps c Z exp(A s), where s is the time left.
If Z has the characteristic function f, that sum has exp(intensity * integral of (f(c u exp(A s)) - 1) ds). The part
without a jump is normal and is taken out, and the rest is summed as a Fourier series over a wide period.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.errors import ParameterError
from pyuima.laws.law import Law, normal_log_density
from pyuima.model.model import Model
from pyuima.numerics.quadrature import legendre_rule
from pyuima.transitions.geometric import cancelled
from pyuima.transitions.linear import Linear, linear_parts
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.transformed import in_logarithms
from pyuima.transitions.transition import ACCURACY, BUDGET, Density, Transition

#: Terms of the series below this share of the first are dropped. Rounding leaves an error of about as much.
ROUNDING = 1e-15
#: The period is doubled at most this often, and no series has more than so many terms.
DOUBLINGS, MOST_TERMS = 8, 2**17
#: The steps that are summed at once have about this many different coefficients.
BLOCK = 2**20


class Form(NamedTuple):
    #: The linear model between jumps, which may be that of the logarithm.
    between: Linear
    is_logarithm: bool
    #: From the parameters to A, the intensity, and c and d of a jump c Z + d.
    numbers: Callable[..., Array]


class LinearJumps(Transition):
    """It has a `density` if `covers`. Its other laws are simulated."""

    @property
    def has_form(self) -> bool:
        return _form(self.model) is not None

    def covers(self, theta: Array) -> bool:
        """Whether the model has the form, and its jumps have a formula for their characteristic function."""
        try:
            return self.has_form and type(self._law(theta)).characteristic is not Law.characteristic
        except ParameterError:
            # The density is then undefined, which a search can leave and a refusal cannot.
            return True

    def logpdf(self, theta: Array, steps: Steps, ends: Array) -> Array:
        return self.density(theta, steps, ends).values

    @np.errstate(all="ignore")
    def density(
        self, theta: Array, steps: Steps, ends: Array, budget: float = BUDGET, needs_all: bool = False
    ) -> Density:
        def at(theta: Array, doublings: int) -> Array:
            try:
                return self._inverted(theta, steps, ends, doublings, budget)
            except ParameterError:
                return np.full((2, len(steps)), np.nan)

        def values(doublings: int, theta: Array) -> Array:
            return np.asarray(at(theta, doublings)[0])

        if not self.covers(theta):
            raise self._refusal("transition density")
        # A period that is too short folds the tails onto the data.
        coarse, doublings = at(theta, 0), 0
        while True:
            fine = at(theta, doublings + 1)
            change = np.where(fine[0] == coarse[0], 0, np.nan_to_num(abs(fine[0] - coarse[0]), nan=np.inf))
            if (change < ACCURACY / 10 + 10 * coarse[1]).all() or doublings == DOUBLINGS or np.isnan(fine).any():
                return Density(coarse[0], change + coarse[1], functools.partial(values, doublings))
            coarse, doublings = fine, doublings + 1

    def _law(self, theta: Array) -> Law:
        assert self.model.measure is not None
        return self.model.measure.df.at(dict(zip(self.model.names, theta, strict=True)))

    def _inverted(self, theta: Array, steps: Steps, ends: Array, doublings: int, budget: float) -> Array:
        """The log-densities and their errors from rounding. NaN if the series is too long."""
        form, law, shift = _form(self.model), self._law(theta), np.zeros(1)
        assert form is not None
        if form.is_logarithm:
            steps, ends, shift = replace(steps, states=np.log(steps.states)), np.log(ends), -np.log(ends[:, 0])
        slope, intensity, size, offset = form.numbers(theta)
        mean, covariance = form.between.moments(theta, steps)
        moves, deviations = (ends - mean)[:, 0], np.sqrt(covariance[:, 0, 0])
        rule = legendre_rule(min(8 + int(np.nan_to_num(16 * abs(slope) * steps.longest)), 200) if slope else 1)

        def rest(u: Array, lengths: Array, spread: Array) -> Array:
            """The characteristic function less its part without a jump, as (frequency, length)."""
            decayed = u[:, None, None] * np.exp(slope * lengths[:, None] * (1 + rule.nodes) / 2)
            each = (law.characteristic(size * decayed) * np.exp(1j * offset * decayed)) @ rule.weights / 2
            expected, normal = intensity * lengths, np.exp(-(np.outer(u, spread) ** 2) / 2)
            few = np.exp(-expected) * np.expm1(expected * each)
            return normal * np.where(expected < 100, few, np.exp(expected * (each - 1)))

        # The characteristic function first falls at about one over the width of the law.
        probes, extremes = np.geomspace(1e-7, 9, 200) / deviations.min(), [deviations.argmin(), deviations.argmax()]
        shares = rest(probes, steps.lengths[extremes], deviations[extremes])
        shares /= -np.expm1(-intensity * steps.lengths[extremes]) if intensity else 1
        width = 1 / probes[(abs(shares - 1) > 0.3).any(axis=1).argmax()] if intensity else deviations.max()
        period = 2**doublings * (2 * np.nanmax(abs(moves), initial=0, where=np.isfinite(moves)) + 8 * width)
        count = probes[min(199, 200 - (abs(shares[::-1]) > ROUNDING).any(axis=1).argmax())] * period / (2 * math.pi)
        if not (intensity >= 0 and count < min(MOST_TERMS, budget / len(moves))):
            return np.full((2, len(moves)), np.nan)
        u, (lengths, which) = 2 * math.pi / period * np.arange(math.ceil(count) + 1), steps.distinct_lengths
        sums, noise, spread = np.zeros(len(moves)), np.zeros(len(moves)), np.zeros(len(lengths))
        spread[which], some = deviations, BLOCK // (len(u) * len(rule.nodes)) + 1
        for first in range(0, len(lengths), some):
            terms = rest(u, lengths[first : first + some], spread[first : first + some]) * 2 / period
            terms[0] /= 2
            rows = np.flatnonzero((first <= which) & (which < first + some))
            own, turn, total = which[rows] - first, np.exp(-1j * u[1] * moves[rows]), np.zeros(len(rows), complex)
            for term in terms[::-1]:
                total *= turn
                total += term[own] if len(term) > 1 else term
            sums[rows], noise[rows] = total.real, ROUNDING * abs(terms).sum(axis=0)[own]
        quiet = normal_log_density(moves, deviations) - intensity * steps.lengths
        values = np.logaddexp(quiet, np.log(np.maximum(sums, noise)))
        is_possible = np.isfinite(ends[:, 0])
        return np.where(is_possible, [values + shift, np.exp(np.log(noise) - values)], np.c_[[-np.inf, 0]])


@functools.lru_cache(maxsize=64)
def _form(model: Model) -> Form | None:
    if model.equation_number > 1 or len(model.marks) != 1 or not any(model.diffusion) or model.measure is None:
        return None
    (state,), (mark,), jump = model.states, model.marks, model.jump[0]
    is_logarithm = linear_parts(model) is None
    if (between := in_logarithms(model) if is_logarithm else model) is None:
        return None
    if is_logarithm:
        jump = sympy.expand_log(sympy.log(sympy.expand_mul(1 + cancelled(jump / state))), force=True)
    numbers = [between.drift[0].diff(state), model.measure.intensity, jump.diff(mark), jump.subs(mark, 0)]
    if not jump.is_polynomial(mark) or sympy.Tuple(*numbers, *between.diffusion).has(state, mark, model.time):
        return None
    return Form(Linear(between), is_logarithm, array_function([model.symbols], numbers))
