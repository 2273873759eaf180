"""The bias that a long step gives to Euler's estimates.

A screen of a few microseconds clears finely sampled data. Past it, the bias is found by indirect inference without
simulation: at which parameters would the exact moments make the estimate solve Euler's equations on average?
First order in the step answers that where it can, and otherwise a search of bounded effort.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.graph import ZERO, as_term
from pyuima.codegen.source import array_function, numpy_function
from pyuima.doubts import Doubt, Remedy, Setting
from pyuima.errors import DiscretisationWarning, InputError
from pyuima.estimation.contrasts.contrast import Positions
from pyuima.estimation.contrasts.increments import STEP, Increments
from pyuima.estimation.covariance import solve_positive
from pyuima.estimation.problem import Problem
from pyuima.estimation.search.optimise import rationed_climb
from pyuima.estimation.stages import NOTABLE_ERRORS, notable
from pyuima.families.diffusion.moment_matching.contrasts import AverageContrast
from pyuima.model.model import Model
from pyuima.rlang.numbers import format_number
from pyuima.transitions.moments.conditional import symmetric, triangle_positions
from pyuima.transitions.moments.expansion import ItoTaylor
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.joints import kink_formulas
from pyuima.transitions.moments.steps import Steps

#: The steps that the screen looks at, and those over which the bias is worked out.
SCREENED_STEPS, STUDIED_STEPS = 32, 256
#: The screen is of first order in the step and sees few states, so it passes on what is within this factor of notable.
MARGIN = 2.5
#: Where this share of the moments, or less, is of second order in the step, first order sizes the bias well.
SHORT_STEP = 0.1
#: A step over which the coefficients change by this share of the noise is plainly long.
LONG_STEP = 0.1
#: The relative accuracy that moments need for the size of the bias, and the effort that may be spent on them.
TOLERANCE, EFFORT = 3e-3, 12
#: Corrected values are given only from moments that are at least this accurate.
WORST_ERROR = 0.1
#: The most that may be left of Euler's equations at their root, in standard deviations over the steps studied.
WORST_RESIDUAL = 0.1

REMEDY: Remedy = (Setting("estimator", "exact", 'qmle(..., moments="exact") or kmFit'), " removes it.")
UNSIZED = (
    "The sampling step is so long against the model's dynamics that Euler's estimates are probably biased, by an "
    "amount that cannot be computed beforehand."
)


@np.errstate(all="ignore")
def without_step_bias(problem: Problem, theta: Array, errors: Array, joint: bool, least: float) -> Array | None:
    """Euler's estimates `theta` less their bias, or None if that cannot be computed.

    `errors` are those of `problem.free`, and `joint` is as given to `qmle`. A bias that is plainly below `least`
    standard errors is not worked out. There is none in data that Euler's scheme made at their own step.
    """
    if problem.yuima.require_data().is_euler or _is_clear(problem, theta, least) or not (errors > 0).any():
        return theta
    checked = tuple([position for position, error in zip(problem.free, errors, strict=True) if error > 0])
    is_staged = not joint and set(problem.block("drift")).isdisjoint(problem.block("diffusion"))
    try:
        return _corrected(problem, theta, checked, least * errors[errors > 0], is_staged)
    except (InputError, np.linalg.LinAlgError):
        return None


@np.errstate(all="ignore")
def discretisation_doubts(
    problem: Problem, theta: Array, errors: Array, joint: bool = True, remedy: Remedy = REMEDY
) -> tuple[Doubt, ...]:
    """A doubt if the step biases any of Euler's estimates `theta` by over two standard errors. It never raises."""
    if (corrected := without_step_bias(problem, theta, errors, joint, NOTABLE_ERRORS)) is theta:
        return ()
    if corrected is None:
        return (Doubt(UNSIZED, DiscretisationWarning, remedy),) if _is_plainly_long(problem, theta) else ()
    olds, news, names = theta[list(problem.free)], corrected[list(problem.free)], problem.names(problem.free)
    shifts = {
        names[i]: f"{names[i]} = {format_number(olds[i], 3)} should be about {format_number(news[i], 3)}"
        f" (a bias of {abs(news[i] - olds[i]) / errors[i]:.1f} standard errors)"
        for i in np.flatnonzero(notable(news - olds, errors))
    }
    fault = f"The sampling step is long enough to bias Euler's estimates: {'; '.join(shifts.values())}."
    return (Doubt(fault, DiscretisationWarning, remedy, tuple(shifts)),) if shifts else ()


def _is_clear(problem: Problem, theta: Array, least: float) -> bool:
    """Whether Euler's moments are off by less than could move an estimate by `least` standard errors."""
    observations, (screen, uses_time) = problem.increments.observations, _screen(problem.model)
    n, steps = observations.n, observations.steps
    rows = slice(0, n, n // SCREENED_STEPS + 1)
    states, step = observations.values[rows].T, steps if isinstance(steps, float) else steps[rows]
    sizes = screen(states, (observations.times[rows] if uses_time else 0.0, step), theta)
    means = [size.dot(size) / len(size) if np.ndim(size) else size * size for size in sizes]
    visible = least**2 / MARGIN / n
    return all(mean + 2 * spread < visible for mean, spread in zip(means[::2], means[1::2], strict=True))


@functools.lru_cache(maxsize=256)
def _screen(model: Model) -> tuple[Callable[..., list[Any]], bool]:
    """For each equation with noise, in standard deviations: the errors in Euler's mean and in his deviation."""
    operator, states, formulas = generator(model), [as_term(state) for state in model.states], []
    for i in range(len(states)):
        rate, row = as_term(model.drift[i]), [as_term(entry) for entry in model.covariance[i, :]]
        if row[i] is ZERO:
            continue
        weight = STEP / row[i]
        drift, drift_error = rate * weight**0.5, STEP * operator(rate) / 2 * weight**0.5
        if model.drift[i].has(sympy.sign, sympy.Piecewise):
            # Derivatives miss a jump in the drift, whose effect goes with the drift's size against the noise.
            drift_error = (drift_error**2 + drift**4) ** 0.5
        feedback = sum((operator.derivative(rate, x) * entry for x, entry in zip(states, row, strict=True)), ZERO)
        spread_error = (operator(row[i]) / 4 + feedback / 2) * weight
        formulas += [drift_error, spread_error]
    return numpy_function([model.states, [model.time, STEP], model.symbols], formulas), operator.depends_on_time


def _studied(increments: Increments) -> tuple[Steps, Array]:
    """Some steps and their increments, at even quantiles of the first state, so that its tails get their due."""
    stride, count = increments.n // STUDIED_STEPS // 16 + 1, min(increments.n, STUDIED_STEPS)
    order = increments.states[0, ::stride].argsort()
    rows = stride * order[np.arange(1, 2 * count, 2) * len(order) // (2 * count)]
    lengths = np.full(count, increments.steps) if increments.regular else increments.steps[rows]
    return Steps(increments.states.T[rows], increments.times[rows], lengths), increments.changes[:, rows]


def _is_plainly_long(problem: Problem, theta: Array) -> bool:
    """Whether the coefficients change much from one observation to the next. This needs no derivative and no grid.

    For OU the share is half the rate times the step. That is the rate's relative bias, and sqrt(n share^3) of its
    standard errors.
    """
    model, (steps, moves) = problem.model, _studied(problem.increments)
    d, n = model.equation_number, problem.increments.n
    starts = generator(model).evaluate(steps.states.T, [steps.times], theta)
    ends = generator(model).evaluate(steps.states.T + moves, [steps.times + steps.lengths], theta)
    before, after = (symmetric(values[d:], d).diagonal().T for values in (starts, ends))
    drift_shares = np.sqrt(((steps.lengths * (ends - starts)[:d] / 2) ** 2).mean(axis=1) / (moves**2).mean(axis=1))
    spread_shares = (((after - before) / (after + before)) ** 2).mean(axis=1) / 4
    share = np.nan_to_num([drift_shares, spread_shares]).max()
    return bool(share > LONG_STEP and n * share**3 > NOTABLE_ERRORS**2)


def _corrected(problem: Problem, theta: Array, checked: Positions, least: Array, is_staged: bool) -> Array | None:
    """The parameters for which Euler's estimate is `theta` on average; None if there is no way to tell."""
    model, steps = problem.model, _studied(problem.increments)[0]
    weights, targets, information = _euler_equations(model, steps, theta, checked, is_staged)
    information.flat[:: len(checked) + 1] *= 1 + 1e-10

    def solved() -> Array | None:
        """The root of Euler's equations under the exact moments, if a bounded effort finds it."""
        # In standard errors of the scoring step, the equations are as well conditioned as the fit.
        units = np.linalg.inv(np.linalg.cholesky(information))
        # Sizing the bias of several equations by a grid or a simulation would take far longer than Euler's fit.
        method = "auto" if model.equation_number == 1 or generator(model).closes else "expansion"
        contrast = AverageContrast(model, steps, units @ weights, units @ targets, np.ones(len(checked)), method)
        contrast.solver = contrast.solver.for_survey()
        contrast.solver.tolerance = TOLERANCE
        root = rationed_climb(contrast, theta, checked, problem.box, EFFORT).theta
        is_root = np.abs(contrast.innovations(root)[0]).max() < WORST_RESIDUAL
        return root if is_root and contrast.solver.error(root) < WORST_ERROR else None

    if kink_formulas(model):
        return solved()
    (moments, share), first_order = ItoTaylor(model, steps, most_terms=2).with_error(theta), theta.copy()
    if (shift := solve_positive(information, targets - weights.dot(moments.ravel()))) is None:
        return None
    reach = MARGIN * max((abs(shift) / least).tolist())
    if not share < SHORT_STEP:
        return solved() if reach > 1 else theta
    first_order[list(checked)] += shift
    # In a long series, even that share of the bias can be seen.
    root = solved() if share * reach > 1 else None
    return first_order.clip(*problem.box) if root is None else root


def _euler_equations(
    model: Model, steps: Steps, theta: Array, checked: Positions, is_staged: bool
) -> tuple[Array, Array, Array]:
    """Euler's expected score at `theta` is `weights` times the true moments, less `targets`. Also its information."""
    d = model.equation_number
    values = _with_slopes(model)(steps.states.T, [steps.times], theta).reshape(len(theta) + 1, -1, len(steps))
    values = values.take([0, *(position + 1 for position in checked)], axis=0) * steps.lengths
    # Arrays are (parameter, equation, equation, step), or a part of that.
    covariances = values[:, d:][:, triangle_positions(d)]
    mean, mean_slopes, covariance, slopes = values[0, :d], values[1:, :d], covariances[0], covariances[1:]
    precision = 1 / covariance if d == 1 else np.linalg.inv(covariance.T).T
    on_first = np.einsum("pis,ijs->pjs", mean_slopes, precision)
    on_second = np.einsum("piks,kls->pils", np.einsum("ijs,pjks->piks", precision / 2, slopes), precision)
    information = np.einsum("pis,qis->pq", on_first, mean_slopes) + np.einsum("pijs,qijs->pq", on_second, slopes)
    targets = np.einsum("pis,is->p", on_first, mean) + np.einsum("pijs,ijs->p", on_second, covariance)
    # The first of two stages squares the increments themselves, and a joint fit their residuals.
    if not is_staged:
        pulls = np.einsum("pijs,js->pis", on_second, mean)
        on_first, targets = on_first - 2 * pulls, targets - np.einsum("pis,is->p", pulls, mean)
    # A moment off the diagonal takes the weights of both of its entries.
    on_squares = np.einsum("pijs,ijk->pks", on_second, np.eye(d * (d + 1) // 2)[triangle_positions(d)])
    return np.concatenate([on_first, on_squares], axis=1).reshape(len(checked), -1), targets, information


@functools.lru_cache(maxsize=64)
def _with_slopes(model: Model) -> Callable[..., Array]:
    """The generator's coefficients, and then their derivatives in each parameter."""
    operator = generator(model)
    formulas = [as_term(formula) for formula in operator.formulas]
    slopes = [operator.derivative(formula, as_term(symbol)) for symbol in model.symbols for formula in formulas]
    return array_function([model.states, [model.time], model.symbols], [*formulas, *slopes])
