"""The density of a linear or geometric equation with compound Poisson jumps, by Fourier inversion.

A step is its normal part plus the jumps c Z F, where F is what the drift leaves of a jump by the step's end. If Z has
the characteristic function f, that sum has exp(integral of intensity (f(c F u) - 1) dt), and all of these may depend on
time. The part without a jump is taken out, and the rest is summed as a Fourier series over a wide period.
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
from pyuima.transitions.density.features import switch_times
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
#: The frequencies at which a spectrum is looked at, times the least standard deviation of a step.
PROBES = np.geomspace(1e-7, 9, 200)
#: The nodes of the rules that are tried for the time of a jump, until two agree to this share.
NODES, AGREEMENT = (3, 5, 8, 13, 21, 34, 55, 89, 144, 233), 1e-9


class Form(NamedTuple):
    #: The linear model between jumps, which may be that of the logarithm.
    between: Linear
    is_logarithm: bool
    #: From times and the parameters to the drift's slope, the intensity, and c and d of a jump c Z + d.
    numbers: Callable[..., Array]
    #: Whether one of those or the diffusion depends on time, so that each step has a spectrum of its own.
    is_timed: bool


class Arrivals(NamedTuple):
    """A rule of quadrature for the time of a jump, as (kind of step, node)."""

    #: The jumps that are expected at each node.
    masses: Array
    #: c and d of what is left of such a jump at the step's end.
    sizes: Array
    offsets: Array


class LinearJumps(JumpTransition):
    """Where the model has no such form, or the series would be too long, it leaves the law to its base class."""

    def is_closed(self, theta: Array) -> bool:
        """Whether the model has the form, and its jumps have a formula for their characteristic function."""
        try:
            return _form(self.model) is not None and has_characteristic(law_at(self.model, theta))
        except ParameterError:
            return True

    def covers(self, theta: Array, steps: Steps) -> bool:
        return self.is_closed(theta) or super().covers(theta, steps)

    def knows_law(self, theta: Array, steps: Steps) -> bool:
        return self.is_closed(theta) or super().knows_law(theta, steps)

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
        self.law, self.is_logarithm = law_at(model, theta), form.is_logarithm
        self._numbers = lambda times: form.numbers([times], theta)
        starts = np.log(steps.states) if form.is_logarithm else steps.states
        mean, covariance = form.between.moments(theta, Steps(starts, steps.times, steps.lengths))
        #: The kind of each step. Those of a kind have the same spectrum.
        self.kinds = np.arange(len(steps)) if form.is_timed else steps.distinct_lengths[1]
        examples = np.zeros(self.kinds.max() + 1, int)
        examples[self.kinds] = np.arange(len(steps))
        self.means, self.deviations = mean[:, 0], np.sqrt(covariance[examples, 0, 0])
        times, lengths = steps.times[examples], steps.lengths[examples]
        spells = switch_times(model, theta, times, lengths) if form.is_timed else np.array([0 * lengths, lengths])
        self.arrivals = self._arrivals(spells.T, 1)
        if form.is_timed or self._numbers(0)[0]:
            self._refine(spells.T)

    def _arrivals(self, spells: Array, count: int) -> Arrivals:
        rule, halves = legendre_rule(count), np.diff(spells)[..., None] / 2
        slopes, rates, sizes, offsets = self._numbers(spells[:, :-1, None] + halves * (1 + rule.nodes))
        ahead = (slopes * halves @ rule.weights)[:, ::-1].cumsum(axis=1)[:, ::-1, None]
        left = np.exp(ahead - slopes * halves @ rule.running)
        parts = np.where(rates >= 0, rates, np.nan) * halves * rule.weights, sizes * left, offsets * left
        return Arrivals(*(part.reshape(len(spells), -1) for part in parts))

    def _refine(self, spells: Array) -> None:
        """Until a finer rule changes neither any step's sums nor the spectra of a few. NaN if none is fine enough."""
        few, last = np.append(self._extremes, np.ptp(spells, axis=1).argmax()), None
        for count in NODES:
            coarse, self.arrivals = self.arrivals, self._arrivals(spells, count)
            masses, sizes, offsets = self.arrivals
            found = [self.rest(self._probes(few)[::3], few), masses.sum(1), (masses * (sizes**2 + offsets**2)).sum(1)]
            pairs = zip(found, last or found, strict=True)
            if last and not any(abs(new - old).max() > AGREEMENT * abs(new).max() for new, old in pairs):
                self.arrivals = coarse
                return
            last = found
        self.arrivals.masses[:] = np.nan

    @property
    def _extremes(self) -> Rows:
        """The kinds with the least and the most noise, the most jumps, and the smallest and the largest ones."""
        masses, sizes = self.arrivals.masses.sum(axis=1), abs(self.arrivals.sizes).max(axis=1)
        return np.unique(
            [self.deviations.argmin(), self.deviations.argmax(), masses.argmax(), *sizes.argsort()[[0, -1]]]
        )

    def _probes(self, kinds: Rows) -> Array:
        return PROBES / self.deviations[kinds].min()

    def rest(self, u: Array, kinds: Rows) -> Array:
        """It less its part without a jump, as (frequency, kind)."""
        masses, sizes, offsets = (part[kinds] for part in self.arrivals)
        # Where only the intensity or the diffusion varies, all steps have the same jumps.
        is_shared = all((abs(part - part[0]) <= 1e-11 * abs(part)).all() for part in (sizes, offsets))
        sizes, offsets = (np.multiply.outer(u, part[: 1 if is_shared else None]) for part in (sizes, offsets))
        each = self.law.characteristic(sizes) * (np.exp(1j * offsets) if offsets.any() else 1)
        sums = each[:, 0] @ masses.T if is_shared else (each * masses).sum(axis=-1)
        expected, normal = masses.sum(axis=1), np.exp(-(np.outer(u, self.deviations[kinds]) ** 2) / 2)
        return normal * (
            np.exp(-expected) * np.expm1(sums) if expected.max() < 100 else np.exp(sums - expected) - np.exp(-expected)
        )

    def extent(self, kinds: Rows) -> tuple[float, float]:
        """About how far these steps move if they hold a jump, and the frequency beyond which `rest` is rounding."""
        probes, chances = self._probes(kinds), -np.expm1(-self.arrivals.masses[kinds].sum(axis=1))
        shares = (self.rest(probes, kinds) / chances)[:, chances > 0]
        # The characteristic function first falls at about one over that width.
        width = 1 / probes[(abs(shares - 1) > 0.3).any(axis=1).argmax()] if shares.size else self.deviations.max()
        return width, probes[min(199, 200 - (abs(shares[::-1]) > ROUNDING).any(axis=1).argmax())]

    def inverted(self, ends: Array, doublings: int, budget: float) -> Array:
        """The log-densities and their errors from rounding. NaN if the series is too long."""
        ends, which, expected = (
            np.log(ends) if self.is_logarithm else ends,
            self.kinds,
            self.arrivals.masses.sum(axis=1),
        )
        moves, (width, highest) = ends - self.means, self.extent(self._extremes)
        period = 2**doublings * (2 * np.nanmax(abs(moves), initial=0, where=np.isfinite(moves)) + 8 * width)
        count = highest * period / (2 * math.pi)
        if not (expected.min() >= 0 and count < min(MOST_TERMS, budget / len(moves))):
            return np.full((2, len(moves)), np.nan)
        u, (sums, noise) = 2 * math.pi / period * np.arange(math.ceil(count) + 1), np.zeros((2, len(moves)))
        for some in slices(len(expected), BLOCK // (len(u) * self.arrivals.masses.shape[1]) + 1):
            terms = self.rest(u, np.arange(len(expected))[some]) * 2 / period
            terms[0] /= 2
            rows = np.flatnonzero((some.start <= which) & (which < some.stop))
            own, turn, total = which[rows] - some.start, np.exp(-1j * u[1] * moves[rows]), np.zeros(len(rows), complex)
            for term in terms[::-1]:
                total *= turn
                total += term[own] if len(term) > 1 else term
            sums[rows], noise[rows] = total.real, ROUNDING * abs(terms).sum(axis=0)[own]
        quiet = normal_log_density(moves, self.deviations[which]) - expected[which]
        values = np.logaddexp(quiet, np.log(np.maximum(sums, noise)))
        found = [values - self.is_logarithm * ends, np.exp(np.log(noise) - values)]
        return np.where(np.isfinite(ends), found, np.c_[[-np.inf, 0]])

    def tables(self) -> Iterator[Table]:
        """One for each kind of step, unless its tails are too heavy or so many tables would take seconds."""
        for kind in np.arange(count := len(self.deviations))[:, None]:
            rows = np.flatnonzero(self.kinds == kind)
            if not (found := self._tails(kind)) or len(found[0]) * count > 128 * MOST_TERMS:
                return
            none = math.exp(-self.arrivals.masses[kind].sum())
            table = Table(rows, found[0], normal_scores(found[1]), none, shifts=self.means[rows])
            yield (
                Table(rows, np.exp(table.values), table.scores, none, scales=np.exp(table.shifts))
                if self.is_logarithm
                else table
            )

    @np.errstate(all="ignore")
    def _tails(self, kind: Rows) -> tuple[Array, Array] | None:
        """Moves, and the chances below and above them given a jump, by the fast Fourier transform."""
        width, highest = self.extent(kind)
        for period in 32 * width * 2.0 ** np.arange(DOUBLINGS):
            if not (count := highest * period / (2 * math.pi)) < MOST_TERMS:
                break
            u, size = 2 * math.pi / period * np.arange(count + 1), 2 ** math.ceil(math.log2(32 * count))
            terms = self.rest(u, kind)[:, 0].conj() * (-1) ** np.arange(len(u))
            terms, shares = np.append(0, terms[1:] / (terms[0] * 1j * u[1:] * period)), np.arange(size) / size
            waves = np.fft.irfft(terms, size, norm="forward")
            below = shares + waves - waves[0]
            if below[size // 16] + 1 - below[-size // 16] < 1e-10:
                return period * (shares - 0.5), np.array([below, 1 - below])
        return None


def has_characteristic(law: Law) -> bool:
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
    if not jump.is_polynomial(mark) or (parts := sympy.Tuple(*numbers, *between.diffusion)).has(state, mark):
        return None
    return Form(
        Linear(between), is_logarithm, array_function([[model.time], model.symbols], numbers), parts.has(model.time)
    )
