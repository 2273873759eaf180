"""The log-density of a short step, as a series in its length.

Let the diffusion be g(t) s(x). In the state y = integral of dx / s (Lamperti's) and the time u = integral of g^2 dt,
the process is a Brownian motion with a drift m. By Girsanov's theorem its density over a move D in a time T is

    N(D; 0, T) exp(D mean(m)) E exp(-T mean(V)),    V = (m^2 + m_y) / 2,

where the first mean is along the straight line between the step's ends and the second along a Brownian bridge around
it. The series is that of the bridge's cumulants, and agrees with Aït-Sahalia's. Means along the line are Hermite's
two-point rules, so all that is needed are derivatives at the observations.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.graph import ONE, ZERO, Term, apply, as_term
from pyuima.codegen.source import numpy_function
from pyuima.model.covariates import within
from pyuima.model.model import Model
from pyuima.numerics.blocks import slices
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.steps import Steps

#: The derivatives of the drift m that the quick series and the full one take.
QUICK, FULL = 3, 5
#: Steps are taken this many at a time, which stay in the processor's cache.
BLOCK = 12_000
MOVE, LENGTH = (as_term(sympy.Symbol(f"step {name}")) for name in ("move", "length"))

#: A polynomial on [0, 1], from its constant upwards.
Weight = tuple[float, ...]
#: The variance u (1 - u) of a bridge, its square, and what picks out the Legendre coefficients of degree 1 and 2.
BRIDGE, BRIDGE_SQUARED, LINEAR, QUADRATIC = (0, 1, -1), (0, 0, 1, -2, 1), (-3, 6), (5, -30, 30)
#: A derivative, and how far the line goes in its variable.
Direction = tuple[Callable[[Term], Term], Term]


@dataclass(frozen=True)
class Series:
    #: ([x, t], parameters) -> what is needed at each end of a step.
    at_points: Callable[..., list[Array]]
    #: (those at the start, those at the end, [move, length]) -> the log-density and, if full, its error.
    of_step: Callable[..., list[Array]]
    is_timed: bool

    def __call__(self, theta: Array, steps: Steps, ends: Array) -> Array:
        """An array (result, step)."""
        with np.errstate(all="ignore"):
            return np.hstack([self._block(theta, steps.take(rows), ends[rows]) for rows in slices(len(steps), BLOCK)])

    def _block(self, theta: Array, steps: Steps, ends: Array) -> Array:
        starts = steps.states[:, 0]
        # Along a path each end is the next start, and is evaluated once.
        is_path = not self.is_timed and (starts[1:] == ends[:-1]).all()
        times = np.append(steps.times, within(steps.times, steps.lengths, 1)) if self.is_timed else 0.0
        values = self.at_points([np.append(starts, ends[-1:] if is_path else ends), times], theta)
        sides = [[v[side] if v.ndim else v for v in values] for side in (slice(len(ends)), slice(-len(ends), None))]
        return np.array(self.of_step(*sides, [ends - starts, steps.lengths]))


class _Lines:
    """Means along straight lines between the ends of a step. It notes the terms that it needs at those ends."""

    def __init__(self) -> None:
        self.needed: dict[Term, Sequence[Term]] = {}

    def at_ends(self, term: Term) -> Sequence[Term]:
        if not term.variables:
            return term, term
        names = (f"{side} {len(self.needed)}" for side in ("start", "end"))
        return self.needed.setdefault(term, [as_term(sympy.Symbol(name)) for name in names])

    def mean(self, directions: Sequence[Direction], term: Term, count: int, weight: Weight = (1,)) -> Term:
        """From the value and `count` - 1 derivatives at each end. The weight is even or odd about the middle."""
        if count <= 0 or term is ZERO:
            return ZERO
        total, partials = ZERO, {(0,) * len(directions): term}
        for first, last in _hermite_weights(count, weight):
            for orders, partial in partials.items():
                start, end = self.at_ends(partial)
                ways = math.factorial(sum(orders)) / math.prod(map(math.factorial, orders))
                reach = math.prod((far**order for (_, far), order in zip(directions, orders, strict=True)), start=ONE)
                total += (start + end if first * last > 0 else start - end) * (ways * first) * reach
            partials = {
                (*orders[:i], orders[i] + 1, *orders[i + 1 :]): slope(partial)
                for orders, partial in partials.items()
                for i, (slope, _) in enumerate(directions)
                if sum(orders) < count - 1
            }
        return total


@functools.cache
def _hermite_weights(count: int, weight: Weight) -> list[list[float]]:
    """For each derivative, its factors at 0 and at 1 in the rule that is exact up to degree 2 `count` - 1."""
    powers = range(2 * count)
    data = [[math.perm(k, j) * (end or k == j) for j in range(count) for end in (0, 1)] for k in powers]
    integrals = [sum(factor / (k + i + 1) for i, factor in enumerate(weight)) for k in powers]
    factors = np.linalg.solve(np.array(data, float), integrals)
    return np.where(abs(factors) > 1e-12, factors, 0).reshape(count, 2).tolist()


@functools.lru_cache(maxsize=64)
def series(model: Model, order: int) -> Series | None:
    """None if the diffusion is no product of a function of time and one of the state."""
    (state,), derivative, lines = model.states, generator(model).derivative, _Lines()
    is_single = model.noise_number == 1
    noise = model.diffusion[0] if is_single else model.covariance[0]
    factors = (sympy.factor_terms(noise) if noise.has(model.time) else noise).as_independent(state, as_Add=False)
    if factors[1].has(model.time):
        return None
    pace, scale = (_term(factor) ** (1 if is_single else 0.5) for factor in factors)
    pace = pace**2

    def by_x(term: Term) -> Term:
        return derivative(term, as_term(state))

    def by_t(term: Term) -> Term:
        return derivative(term, as_term(model.time))

    def by_y(term: Term) -> Term:
        return by_x(term) * scale

    def by_u(term: Term) -> Term:
        return by_t(term) / pace

    def changed_variables(count: int) -> tuple[Term, Term]:
        return MOVE * lines.mean([(by_x, MOVE)], 1 / scale, count), LENGTH * lines.mean([(by_t, LENGTH)], pace, count)

    move, time = changed_variables(order + 1)
    mean = functools.partial(lines.mean, [(by_y, move), (by_u, time)])
    drift = _term(model.drift[0]) / (scale * pace) - by_x(scale) / 2
    potential = (drift * drift + by_y(drift)) / 2
    # The potential that a bridge feels holds the integral of m_u over y too. On the line that part cancels.
    slopes = [potential, by_y(potential) + by_u(drift)]
    for _ in range(order - 2):
        slopes.append(by_y(slopes[-1]))

    def bridge_mean(k: int, derivatives: int, weight: Weight = (1,)) -> Term:
        return mean(slopes[k], derivatives - k, weight) if k < derivatives else ZERO

    def first_cumulant(derivatives: int) -> list[Term]:
        return [
            move * mean(drift, derivatives + 1),
            -time * bridge_mean(0, derivatives),
            -(time**2) / 2 * bridge_mean(2, derivatives, BRIDGE),
            -(time**3) / 8 * bridge_mean(4, derivatives, BRIDGE_SQUARED),
        ]

    pull, bend = bridge_mean(1, order), bridge_mean(2, order)
    normal = -(move**2) / (2 * time) - apply("log", 2 * math.pi * time * lines.at_ends(scale)[1] ** 2) / 2
    results = [sum(first_cumulant(order), normal + time**3 * pull**2 / 24)]
    if order == FULL:
        last = [
            time**3 * (bridge_mean(1, order, LINEAR) ** 2 / 360 - pull * bridge_mean(1, order, QUADRATIC) / 60),
            time**4 * pull * bridge_mean(3, order) / 120,
            time**4 * bend**2 / 360,
            -(time**5) * pull**2 * bend / 240,
        ]
        rough_move, rough_time = changed_variables(order)
        errors = [new - old for new, old in zip(first_cumulant(order), first_cumulant(order - 1), strict=True)]
        errors += [(move - rough_move) * move / time, (time - rough_time) * (1 + move**2 / time) / time]
        # A coefficient that leaps within the step changes by more than its slopes explain.
        for term, effect in ((drift, move), (drift * drift, time), (apply("log", pace * scale**2), ONE)):
            start, end = lines.at_ends(term)
            errors.append(effect * (end - start - move * mean(by_y(term), order) - time * mean(by_u(term), order)))
        results = [sum(last, results[0]), sum((apply("absolute", term) for term in last + errors), ZERO)]
    # Once glibc has freed an array this large, it keeps the series' many temporaries in place of unmapping them, which
    # would double the time.
    np.empty(100 * BLOCK)
    sides = [[pair[side] for pair in lines.needed.values()] for side in (0, 1)]
    return Series(
        numpy_function([[state, model.time], model.symbols], list(lines.needed)),
        numpy_function([*sides, [MOVE, LENGTH]], results),
        noise.has(model.time) or model.drift.has(model.time),
    )


def _term(formula: sympy.Expr) -> Term:
    """With x^p as exp(p log x), which its derivatives share."""
    return as_term(
        formula.replace(
            lambda part: part.is_Pow and not part.exp.is_number,
            lambda power: sympy.exp(power.exp * sympy.log(power.base), evaluate=False),
        )
    )
