"""Expectations in an affine model, from the cosine series of the discounted density (Fang and Oosterlee's method)."""

import contextlib
import functools
from collections.abc import Sequence
from typing import cast

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.functionals.affine import Affine, affine_form
from pyuima.functionals.functional import PayoffFunctional, Refining
from pyuima.numerics.levels import Levels
from pyuima.numerics.quadrature import legendre_rule
from pyuima.transitions.moments.generator import formula_function
from pyuima.transitions.moments.joints import kink_formulas, sign_changes

#: At each level: how many standard deviations the series spans each way, and its highest frequency times one.
RESOLUTIONS = ((5, 6), (7, 9), (10, 14), (13, 22), (18, 36), (26, 60), (40, 100), (50, 200))
MOST_TERMS = 30_000
GRADING = np.array([-0.1, -0.005, 0, 0.005, 0.1])


class Transform(Refining):
    name, resolutions, usual_tolerance = "transform", 1, 1e-6

    @classmethod
    def obstacle(cls, functional: PayoffFunctional, x0: Array) -> str:
        form = affine_form(functional) if np.isinf(functional.barriers).all() else None
        is_covered = form is not None and (x0[list(form.is_log)] > 0).all()
        return "" if is_covered else "an affine model and discount, a payoff of one state, and no barrier"

    @functools.cached_property
    def form(self) -> Affine:
        return cast(Affine, affine_form(self.functional))

    @property
    def first_levels(self) -> Levels:
        return (0 if self.tolerance >= 1e-3 else 2,)

    def is_affordable(self, levels: Levels) -> bool:
        return levels[0] < len(RESOLUTIONS)

    def solve(self, levels: Sequence[Levels], theta: Array, x0: Array, taus: Array) -> Array:
        # The law of the jumps may have no characteristic function, and a nudged parameter no law.
        with contextlib.suppress(ModelError):
            return self._by_series(np.array([RESOLUTIONS[level] for (level,) in levels]), theta, x0, taus)[:, None]
        return np.full((len(levels), 1, len(taus)), np.nan)

    def _by_series(self, resolutions: Array, theta: Array, x0: Array, taus: Array) -> Array:
        functional, maturity = self.functional, self.functional.t0 + taus.max()
        if self.form.target is None:
            discounts = np.exp(self._log_transform(theta, x0, np.zeros(len(resolutions)), taus, self.accuracy).real)
            return discounts * functional.evaluate(functional.payoff, x0, maturity, theta)
        means, deviations = self._bulk
        # A jump may be too rare to show in the standard deviation.
        widths = resolutions[:, :1] * np.maximum(deviations, self.form.jump_size(self.theta) / 3)
        ranges = np.transpose([(means - widths).min(axis=1), (means + widths).max(axis=1)])
        lengths = ranges[:, 1] - ranges[:, 0]
        if not (counts := resolutions[:, 1] * lengths / (np.pi * deviations.min())).max() < MOST_TERMS:
            return np.full((len(resolutions), len(taus)), np.nan)
        frequencies = [np.arange(int(count)) * np.pi / length for count, length in zip(counts, lengths, strict=True)]
        logs = self._log_transform(theta, x0, np.concatenate(frequencies), taus, self.accuracy)
        kinks, values = self._kinks(theta, maturity, np.linspace(ranges.min(), ranges.max(), 2000)), []
        for (lower, upper), u in zip(ranges, frequencies, strict=True):
            own, logs = logs[: len(u)] - 1j * lower * u[:, None], logs[len(u) :]
            values.append(self._payoff_series(theta, maturity, lower, upper, u, kinks) @ np.exp(own).real)
        return np.array(values)

    def _kinks(self, theta: Array, time: float, probes: Array) -> Array:
        functional, model = self.functional, self.model
        formulas = formula_function(
            model.states, model.time, functional.symbols, kink_formulas(model, functional.features)
        )
        return np.array(sign_changes(lambda y, *others: formulas(self._states(y), *others), theta, probes, time))

    def _payoffs(self, y: Array, time: float, theta: Array) -> Array:
        return self.functional.evaluate(self.functional.payoff, self._states([y]), time, theta)

    def _states(self, coordinates: list[Array]) -> list[Array]:
        """Every state is given the target's value, as the payoff reads no other."""
        return [np.exp(coordinates[0]) if self.form.is_log[self.form.target or 0] else coordinates[0]] * len(self.x0)

    @functools.cached_property
    def _tilt(self) -> float:
        """c for a payoff below a multiple of exp(c y), like a call or a power. The density takes that factor over."""
        if self.form.target is None or any(self.model.jump):
            return 0
        places = self.form.coordinates(self.x0)[self.form.target] + np.array([-22, -21, -20, 20, 21, 22])
        logs = np.log(np.abs(self._payoffs(places, self.functional.t0 + self.taus.max(), self.theta)))
        tilt, other = np.diff(logs)[[4, 3] if (end := -int(logs[-1] > logs[0])) else [0, 1]].round(3)
        rests = logs - tilt * places
        return float(tilt) if tilt == other and rests.max() < 1 + rests[end] < np.inf else 0

    def _log_transform(self, theta: Array, x0: Array, frequencies: Array, taus: Array, accuracy: float) -> Array:
        exponents = self.form.exponents(theta, frequencies, self._tilt, taus, accuracy)
        return (np.append(1, self.form.coordinates(x0)) @ exponents).T

    @functools.cached_property
    def _bulk(self) -> tuple[Array, Array]:
        """The mean and the standard deviation of the target at each horizon, from the transform near zero."""
        target = self.form.target or 0
        deviations = self.spread[[target]] / (self.x0[target] if self.form.is_log[target] else 1)
        for _ in range(4):
            frequency = 0.1 / deviations.max()
            at_zero, near = self._log_transform(self.theta, self.x0, np.array([0, frequency]), self.taus, 1e-5)
            deviations = np.sqrt(2 * np.abs((at_zero - near).real)) / frequency
            if not 0.01 > frequency * deviations.max() > 0 and not frequency * deviations.max() > 0.5:
                break
        return near.imag / frequency, deviations

    def _payoff_series(
        self, theta: Array, time: float, lower: float, upper: float, frequencies: Array, kinks: Array
    ) -> Array:
        """The payoff's cosine coefficients, by Gauss's rule on panels of five terms each, which end at its kinks."""
        rule = legendre_rule(16)

        def gauss(edges: Array) -> tuple[Array, Array]:
            halves = np.diff(edges)[:, None] / 2
            y = rule.nodes_between(edges)
            return y - lower, halves * rule.weights * self._payoffs(y, time, theta) * np.exp(-self._tilt * y)

        edges = np.linspace(lower, upper, len(frequencies) // 5 + 2)
        (y, masses), series = gauss(edges), np.zeros(len(frequencies))
        # Panels shrink towards a kink, at which the payoff may be as steep as a root.
        cuts = np.add.outer(kinks, (edges[1] - lower) * GRADING).ravel()
        cuts = cuts[(lower < cuts) & (cuts < upper)]
        owners = edges.searchsorted(cuts) - 1
        for panel in np.unique(owners):
            places, own = gauss(np.union1d(edges[panel : panel + 2], cuts[owners == panel]))
            series, masses[panel] = series + np.cos(np.outer(frequencies, places)) @ own.ravel(), 0
        # The other panels are alike, so the sum over them is a Fourier transform.
        sums = np.fft.fft(masses, 2 * len(y), axis=0)[np.arange(len(frequencies)) % (2 * len(y))]
        series += (sums * np.exp(-1j * np.outer(frequencies, y[0]))).real.sum(axis=1)
        series[0] /= 2
        return series * 2 / (upper - lower)
