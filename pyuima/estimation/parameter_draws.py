"""Parameter values for the paths of a forecast.

Estimates are close to normal in what the data see, the drift and the logarithm of the variance, but often far from it
in the parameters as they are written. In sigma * x^gamma the plausible values lie on a thin curved ridge, which a
normal draw misses by orders of magnitude. So each normal draw is bent onto the ridge: it is replaced by the parameters
that have the coefficients which it has to first order.
"""

from dataclasses import replace

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.errors import ParameterError
from pyuima.estimation.bayes.fit import BayesFit
from pyuima.estimation.fit import Fit
from pyuima.estimation.newton import Box

#: Pairs of draws, the steps of the data at which their coefficients are matched, and Gauss-Newton steps.
PAIRS, PROBES, ITERATIONS = 750, 16, 5
#: A draw is dropped if it still misses its coefficients by what would cost this much log-likelihood.
MOST_MISFIT = 10.0
NUDGE = 1e-6


@np.errstate(all="ignore")
def plausible_thetas(fit: Fit, count: int, generator: np.random.Generator) -> Array:
    """Parameter vectors that are as plausible as the estimate, one in each row."""
    if isinstance(fit, BayesFit):
        return fit.draws_of_theta(count, generator)
    endless = np.full(len(fit.theta), np.inf)
    unbounded = replace(fit, problem=fit.problem.within(Box(-endless, endless)))
    normals = unbounded.draws_of_theta(min(count, PAIRS), generator)
    # Each comes with its mirror image, so that chance does not shift the forecast's centre.
    draws = _Coefficients(fit).bent(np.hstack([normals, 2 * fit.theta - normals]).reshape(-1, len(fit.theta)))
    kept = draws[(draws == draws.clip(*fit.problem.box)).all(axis=1) & _has_jump_law(fit, draws)]
    return np.resize(kept if len(kept) else fit.theta, (count, len(fit.theta)))


def _has_jump_law(fit: Fit, draws: Array) -> Array:
    """For each draw, whether the law of any jumps exists and their intensity is not negative."""
    model, is_valid = fit.model, np.ones(len(draws), bool)
    if (measure := model.measure) is None:
        return is_valid
    values = dict(zip(model.names, draws.T, strict=True))
    # A law's conditions may tie its parameters together, as |beta| < alpha does, so it is asked itself.
    for row in range(len(draws)):
        try:
            measure.df.at({name: values[name][row] for name in measure.df.parameters})
        except ParameterError:
            is_valid[row] = False
    if measure.intensity is not None:
        clock = fit.problem.increments.observations.clock
        times = np.linspace(clock.start, clock.end, PROBES)[:, None]
        (rates,) = array_function([[model.time], model.symbols], [measure.intensity])([times], draws.T)
        is_valid &= (rates >= 0).all(axis=0)
    return is_valid


class _Coefficients:
    """A fit's coefficients at some of its steps, scaled so that a squared change is a loss of log-likelihood."""

    def __init__(self, fit: Fit) -> None:
        model, increments = fit.model, fit.problem.increments
        self.theta, self.d = fit.theta, model.equation_number
        self.free = list(fit.problem.block("diffusion", "drift"))
        stride = increments.n // 5000 + 1
        order = stride * np.argsort(increments.states[0, ::stride])
        self.probes = increments.take(order[np.linspace(0, len(order) - 1, PROBES).astype(int)])
        self.weight = np.sqrt(increments.n / PROBES / 2)
        self.evaluate = array_function([model.states, [model.time], model.symbols], [*model.drift, *model.covariance])
        self.drift_units = np.sqrt(np.mean(increments.changes**2, axis=1))[:, None, None] / np.mean(increments.steps)

    def __call__(self, thetas: Array) -> Array:
        """An array (draw, value): the drifts, the logarithms of the variances, and the correlations."""
        d, probes = self.d, self.probes
        values = self.evaluate(probes.states[:, None], [probes.times], thetas.T[..., None])
        values = np.broadcast_to(values, (len(values), len(thetas), PROBES))
        covariance, (rows, columns) = values[d:].reshape(d, d, *values.shape[1:]), np.triu_indices(d, 1)
        variances = np.einsum("ii...->i...", covariance)
        variances = np.where(variances == 0, 1.0, variances)
        correlations = covariance[rows, columns] / np.sqrt(variances[rows] * variances[columns])
        parts = np.concatenate([values[:d] / self.drift_units, np.log(variances) / np.sqrt(2), correlations])
        return self.weight * parts.swapaxes(0, 1).reshape(len(thetas), -1)

    def slopes(self, thetas: Array) -> Array:
        """An array (draw, value, free parameter)."""
        centre, columns = self(thetas), []
        for position in self.free:
            moved, widths = thetas.copy(), NUDGE * np.where(thetas[:, position], abs(thetas[:, position]), 1.0)
            moved[:, position] += widths
            columns.append((self(moved) - centre) / widths[:, None])
        return np.nan_to_num(np.stack(columns, axis=-1), posinf=0, neginf=0)

    def bent(self, draws: Array) -> Array:
        if not self.free:
            return draws
        (slopes,), free = self.slopes(self.theta[None]), self.free
        targets = self(self.theta[None]) + (draws - self.theta)[:, free] @ slopes.T
        is_scale, thetas = self._scales(slopes), draws.copy()
        thetas[:, free], steps = self.theta[free], (draws - self.theta)[:, free]
        for _ in range(ITERATIONS):
            own = thetas[:, free]
            thetas[:, free] = np.where(is_scale, own * np.exp(steps / own), own + steps)
            misses = targets - self(thetas)
            misfits = (misses**2).sum(axis=1)
            if np.nanmax(misfits, initial=0) < 1e-3:
                break
            steps = _least_squares(self.slopes(thetas), np.nan_to_num(misses, posinf=0, neginf=0))
        return thetas[misfits < MOST_MISFIT]

    def _scales(self, slopes: Array) -> Array:
        """Which parameters multiply a variance, and so move in proportion."""
        powers = (slopes * self.theta[self.free]).reshape(-1, PROBES, len(self.free))[self.d : 2 * self.d]
        sizes = abs(powers).max(axis=(0, 1))
        return (sizes > 1e-3 * self.weight) & (np.ptp(powers, axis=1).max(axis=0) < 1e-4 * sizes)


def _least_squares(slopes: Array, misses: Array) -> Array:
    """For each draw, the step that best removes its misses. A small ridge holds what the slopes do not determine."""
    sizes = np.linalg.norm(slopes, axis=1, keepdims=True).clip(1e-150, 1e150)
    scaled = (slopes / sizes).clip(-1, 1)
    normal = scaled.mT @ scaled + 1e-12 * np.eye(slopes.shape[-1])
    return np.linalg.solve(normal, scaled.mT @ misses[..., None])[..., 0] / sizes[:, 0]
