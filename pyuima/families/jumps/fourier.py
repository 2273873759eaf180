"""The density of a linear or geometric equation with compound Poisson jumps, by Fourier inversion.

With the drift's slope A, a step of length h is its normal part plus the jumps c Z exp(A s), where s is the time left.
If Z has the characteristic function f, that sum has exp(intensity * integral of (f(c u exp(A s)) - 1) ds). The part
without a jump is normal and is taken out, and the rest is summed as a Fourier series over a wide period.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.errors import ParameterError
from pyuima.families.jumps.moves import law_at
from pyuima.families.jumps.solver import Table
from pyuima.families.jumps.transition import JumpTransition
from pyuima.laws.families.from_scipy import ScipyLaw
from pyuima.laws.law import Law, normal_log_density
from pyuima.laws.user import UserLaw
from pyuima.model.model import Model
from pyuima.numerics.blocks import slices
from pyuima.numerics.quadrature import legendre_rule
from pyuima.transitions.density.elements import normal_scores
from pyuima.transitions.density.refinement import Rows
from pyuima.transitions.geometric import cancelled, in_logarithms
from pyuima.transitions.linear import Linear, linear_parts
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.transition import ACCURACY, BUDGET, Density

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


class LinearJumps(JumpTransition):
    """Where the model has no such form, or the series would be too long, it leaves the law to its base class."""

    def is_closed(self, theta: Array) -> bool:
        """Whether the model has the form, and its jumps have a formula for their characteristic function."""
        try:
            return _form(self.model) is not None and _has_characteristic(law_at(self.model, theta))
        except ParameterError:
            return True

    def covers(self, theta: Array, steps: Steps) -> bool:
        return self.is_closed(theta) or super().covers(theta, steps)

    @np.errstate(all="ignore")
    def density(
        self, theta: Array, steps: Steps, ends: Array, budget: float = BUDGET, needs_all: bool = False
    ) -> Density:
        def at(theta: Array, doublings: int) -> Array:
            try:
                return _Spectrum(self.model, theta, steps).inverted(ends[:, 0], doublings, budget)
            except ParameterError:
                return np.full((2, len(steps)), np.nan)

        def values(doublings: int, theta: Array) -> Array:
            return np.asarray(at(theta, doublings)[0])

        if not self.is_closed(theta):
            return super().density(theta, steps, ends, budget, needs_all)
        # A period that is too short folds the tails onto the data.
        coarse, doublings = at(theta, 0), 0
        while True:
            fine = at(theta, doublings + 1)
            change = np.where(fine[0] == coarse[0], 0, np.nan_to_num(abs(fine[0] - coarse[0]), nan=np.inf))
            if np.isnan(fine).all() and super().covers(theta, steps):
                return super().density(theta, steps, ends, budget, needs_all)
            if (change < ACCURACY / 10 + 10 * coarse[1]).all() or doublings == DOUBLINGS or np.isnan(fine).any():
                return Density(coarse[0], change + coarse[1], functools.partial(values, doublings))
            coarse, doublings = fine, doublings + 1

    def tables(self, theta: Array, steps: Steps) -> Iterator[Table]:
        if not self.is_closed(theta):
            return super().tables(theta, steps)
        return _Spectrum(self.model, theta, steps).tables()


class _Spectrum:
    """The characteristic function of each step's move from the mean that it has without a jump."""

    def __init__(self, model: Model, theta: Array, steps: Steps) -> None:
        form = _form(model)
        assert form is not None
        self.law, self.is_logarithm, self.steps = law_at(model, theta), form.is_logarithm, steps
        self.slope, self.intensity, self.size, self.offset = form.numbers(theta)
        starts = np.log(steps.states) if form.is_logarithm else steps.states
        mean, covariance = form.between.moments(theta, Steps(starts, steps.times, steps.lengths))
        self.means, self.deviations = mean[:, 0], np.sqrt(covariance[:, 0, 0])
        decay = np.nan_to_num(16 * abs(self.slope) * steps.longest)
        self.rule = legendre_rule(min(8 + int(decay), 200) if self.slope else 1)

    def rest(self, u: Array, rows: Rows) -> Array:
        """It less its part without a jump, as (frequency, step)."""
        lengths, rule = self.steps.lengths[rows], self.rule
        decayed = u[:, None, None] * np.exp(self.slope * lengths[:, None] * (1 + rule.nodes) / 2)
        each = (self.law.characteristic(self.size * decayed) * np.exp(1j * self.offset * decayed)) @ rule.weights / 2
        expected, normal = self.intensity * lengths, np.exp(-(np.outer(u, self.deviations[rows]) ** 2) / 2)
        few = np.exp(-expected) * np.expm1(expected * each)
        return normal * np.where(expected < 100, few, np.exp(expected * (each - 1)))

    def extent(self, rows: Rows) -> tuple[float, float]:
        """About how far these steps move if they hold a jump, and the frequency beyond which `rest` is rounding."""
        probes = np.geomspace(1e-7, 9, 200) / self.deviations[rows].min()
        shares = self.rest(probes, rows) / (
            -np.expm1(-self.intensity * self.steps.lengths[rows]) if self.intensity else 1
        )
        # The characteristic function first falls at about one over that width.
        width = 1 / probes[(abs(shares - 1) > 0.3).any(axis=1).argmax()] if self.intensity else self.deviations.max()
        return width, probes[min(199, 200 - (abs(shares[::-1]) > ROUNDING).any(axis=1).argmax())]

    def inverted(self, ends: Array, doublings: int, budget: float) -> Array:
        """The log-densities and their errors from rounding. NaN if the series is too long."""
        ends, (lengths, which) = np.log(ends) if self.is_logarithm else ends, self.steps.distinct_lengths
        moves, (width, highest) = (
            ends - self.means,
            self.extent(np.array([self.deviations.argmin(), self.deviations.argmax()])),
        )
        period = 2**doublings * (2 * np.nanmax(abs(moves), initial=0, where=np.isfinite(moves)) + 8 * width)
        count = highest * period / (2 * math.pi)
        if not (self.intensity >= 0 and count < min(MOST_TERMS, budget / len(moves))):
            return np.full((2, len(moves)), np.nan)
        u, (sums, noise) = 2 * math.pi / period * np.arange(math.ceil(count) + 1), np.zeros((2, len(moves)))
        examples = np.zeros(len(lengths), int)
        examples[which] = np.arange(len(which))
        for some in slices(len(lengths), BLOCK // (len(u) * len(self.rule.nodes)) + 1):
            terms = self.rest(u, examples[some]) * 2 / period
            terms[0] /= 2
            rows = np.flatnonzero((some.start <= which) & (which < some.stop))
            own, turn, total = which[rows] - some.start, np.exp(-1j * u[1] * moves[rows]), np.zeros(len(rows), complex)
            for term in terms[::-1]:
                total *= turn
                total += term[own] if len(term) > 1 else term
            sums[rows], noise[rows] = total.real, ROUNDING * abs(terms).sum(axis=0)[own]
        quiet = normal_log_density(moves, self.deviations) - self.intensity * self.steps.lengths
        values = np.logaddexp(quiet, np.log(np.maximum(sums, noise)))
        found = [values - self.is_logarithm * ends, np.exp(np.log(noise) - values)]
        return np.where(np.isfinite(ends), found, np.c_[[-np.inf, 0]])

    def tables(self) -> Iterator[Table]:
        """One for each length of step, unless its tails are too heavy or so many tables would take seconds."""
        lengths, which = self.steps.distinct_lengths
        for rows in (np.flatnonzero(which == kind) for kind in range(len(lengths))):
            if not (found := self._tails(rows[:1])) or len(found[0]) * len(lengths) > 128 * MOST_TERMS:
                return
            table = Table(rows, found[0], normal_scores(found[1]), shifts=self.means[rows])
            yield (
                Table(rows, np.exp(table.values), table.scores, scales=np.exp(table.shifts))
                if self.is_logarithm
                else table
            )

    @np.errstate(all="ignore")
    def _tails(self, row: Rows) -> tuple[Array, Array] | None:
        """Moves, and the chances below and above them given a jump, by the fast Fourier transform."""
        width, highest = self.extent(row)
        for period in 32 * width * 2.0 ** np.arange(DOUBLINGS):
            if not (count := highest * period / (2 * math.pi)) < MOST_TERMS:
                break
            u, size = 2 * math.pi / period * np.arange(count + 1), 2 ** math.ceil(math.log2(32 * count))
            terms = self.rest(u, row)[:, 0].conj() * (-1) ** np.arange(len(u))
            terms, shares = np.append(0, terms[1:] / (terms[0] * 1j * u[1:] * period)), np.arange(size) / size
            waves = np.fft.irfft(terms, size, norm="forward")
            below = shares + waves - waves[0]
            if below[size // 16] + 1 - below[-size // 16] < 1e-10:
                return period * (shares - 0.5), np.array([below, 1 - below])
        return None


def _has_characteristic(law: Law) -> bool:
    """Whether it has a formula for that function, where the base class has only quadrature."""
    if isinstance(law, UserLaw):
        return any(function.callee.name == "characteristic" for function in law.definition.functions)
    return law.is_discrete or type(law).characteristic not in (Law.characteristic, ScipyLaw.characteristic)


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
    numbers = [between.drift[0].diff(state), model.jump_rate, jump.diff(mark), jump.subs(mark, 0)]
    if not jump.is_polynomial(mark) or sympy.Tuple(*numbers, *between.diffusion).has(state, mark, model.time):
        return None
    return Form(Linear(between), is_logarithm, array_function([model.symbols], numbers))
