"""Parameter values that the data support about as well as an estimate, for the paths of a forecast.

Estimates are often far from normal in the parameters as they are written. The data determine kappa and kappa*mu, not
mu, and in sigma*x^gamma the plausible values lie on a thin curve. So normal steps are taken in coordinates in which
such ridges are straight, and a draw is kept only if the model allows it and the likelihood supports it.
Where the estimate is biased, as a slow rate of reversion is, the draws follow the calibrated intervals.
"""

import functools

import numpy as np
import sympy
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.estimation.calibration import Calibration
from pyuima.estimation.contrast import Positions
from pyuima.estimation.covariance import diagonal_sizes
from pyuima.estimation.formula_space import FormulaSpace
from pyuima.estimation.problem import Problem
from pyuima.model.model import Model

#: The number of pairs of distinct draws, and how many draws the likelihood is asked about at a time.
PAIRS, BATCH = 750, 20
#: The errors in a slow drift go together with the last state, so even exact confidence distributions give bands that
#: cover only 86% to 90%. Widening the draws by this share of the bias gave 92% to 98% for an Ornstein-Uhlenbeck process
#: with kappa T from 0 to 30, up to 0.6 T ahead.
WIDENING = 0.5


@np.errstate(all="ignore")
def supported_draws(
    problem: Problem,
    calibration: Calibration | None,
    theta: Array,
    covariance: Array,
    count: int,
    generator: np.random.Generator,
) -> Array:
    """An array (draw, parameter). A parameter whose variance is unknown stays at its estimate."""
    if calibration and calibration.runaways:
        theta, covariance = calibration.top.theta, calibration.curvature_covariance
    free, covariance = list(problem.free), np.nan_to_num(covariance)
    if not free:
        return np.tile(theta, (count, 1))
    sizes, steps = diagonal_sizes(covariance), np.zeros((2 * PAIRS, len(theta)))
    variances, axes = np.linalg.eigh(covariance / np.outer(sizes, sizes))
    # Orthogonal columns and opposite pairs give exactly the right moments, so chance hardly moves a forecast.
    whitened = np.linalg.qr(generator.standard_normal((PAIRS, len(free)))).Q
    normals = sizes * ((whitened * np.sqrt(PAIRS * variances.clip(0))) @ axes.T)
    steps[::2, free], steps[1::2, free] = normals, -normals
    if calibration and calibration.biased:
        steps[:, free] = _unbiased(calibration, steps[:, free], covariance)
    draws = problem.space.moved(theta, _in_coefficients(problem, theta, steps))
    is_kept = problem.space.contains(draws)
    if calibration and is_kept.any():
        is_kept[is_kept] = _are_supported(calibration, theta, steps[is_kept], draws[is_kept])
    return np.resize(draws[is_kept] if is_kept.any() else theta, (count, len(theta)))


def _unbiased(calibration: Calibration, steps: Array, covariance: Array) -> Array:
    """Normal steps, moved so that the most biased parameters have their confidence distributions.

    The others follow by their regression on those. What would pass a bound stays next to it.
    """
    errors, points = diagonal_sizes(covariance), calibration.plausible_truths
    shifts, spreads = np.swapaxes([calibration.root_laws(point) for point in points], 0, 1)
    grids = (points - calibration.top.theta)[:, list(calibration.problem.free)] / errors
    bias = abs(calibration.root_laws(calibration.top.theta)[0, list(calibration.biased)]).max()
    is_scale = np.isin(calibration.problem.free, calibration.problem.block("diffusion"))
    steps = steps * (1 + WIDENING * bias * (calibration.is_unsteady & ~is_scale))
    for column in calibration.biased:
        profile = calibration.profiles[column]
        order, old = grids[:, column].argsort(), steps[:, column] / errors[column]
        pivots = np.maximum.accumulate(((grids + shifts) / spreads)[order, column])
        ends = [(profile.reach(units) - profile.centre) / errors[column] for units in (-np.inf, np.inf)]
        new = (old + np.interp(old, pivots, grids[order, column] - pivots)).clip(*ends)
        steps = steps + np.outer(new - old, covariance[column] / errors[column])
    return steps


def _in_coefficients(problem: Problem, theta: Array, steps: Array) -> Array:
    """The steps that change the drift's coefficients, such as kappa*mu, by what `steps` do to first order.

    A step that would take a divisor through infinity, as a negative 1/K does to a capacity K, is NaN.
    """
    positions = tuple([p for p in problem.free if p < len(problem.model.symbols) and theta[p]])
    if not positions or not isinstance(problem.space, FormulaSpace):
        return steps
    index, powers = list(positions), _coefficient_powers(problem.model, positions)
    ratios, inverse = 1 + steps[:, index] / theta[index] @ powers.T, np.linalg.inv(powers).round(12)
    factors = np.column_stack([(ratios[:, row != 0] ** row[row != 0]).prod(axis=1) for row in inverse])
    result = steps.copy()
    result[:, index] = np.where((factors < 0) & (powers < 0).any(axis=0), np.nan, theta[index] * (factors - 1))
    return result


@functools.lru_cache(maxsize=256)
def _coefficient_powers(model: Model, positions: Positions) -> Array:
    """Independent products of these parameters, as rows of powers: the drift's coefficients, and then single ones."""
    terms = [term for entry in model.drift for term in sympy.Add.make_args(sympy.expand_mul(entry))]
    rows = [[term.as_powers_dict().get(model.symbols[p], 0) for p in positions] for term in terms]
    whole = [[int(power) for power in row] for row in rows if all(sympy.S(power).is_Integer for power in row)]
    basis = np.empty((0, len(positions)))
    for row in [*sorted(whole, key=np.count_nonzero), *np.eye(len(positions))]:
        if np.linalg.matrix_rank(wider := np.vstack([basis, row])) > len(basis):
            basis = wider
    return basis


def _are_supported(calibration: Calibration, theta: Array, steps: Array, draws: Array) -> NDArray[np.bool_]:
    """Whether each draw loses what its step implies, give or take the largest such loss of log-likelihood.

    Where parameters have run off, the normal law is a poor guide, and the leeway is only 1.
    The furthest draws are tried first. Once a whole batch passes, the nearer ones are taken to pass too.
    """
    contrast, free = calibration.contrast, calibration.problem.free
    point, steps = contrast.expand(theta, free), steps[:, list(free)]
    losses = (steps @ point.information * steps).sum(axis=1) / 2
    least = point.value + steps @ point.gradient - losses - (1 if calibration.runaways else losses.max())
    passes = np.ones(len(draws), bool)
    for rows in np.array_split(np.argsort(-losses), len(draws) // BATCH + 1):
        passes[rows] = ~(contrast.values(draws[rows]) < least[rows])
        if passes[rows].all():
            break
    return passes
