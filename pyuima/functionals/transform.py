"""Expectations in an affine model, from the cosine series of the discounted density (Fang and Oosterlee's method)."""

import functools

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
#: A panel of the quadrature has this many nodes, and spans this many terms' worth of the range.
NODES, TERMS_IN_A_PANEL = 16, 5


class Transform(Refining):
    name, resolutions, usual_tolerance = "transform", 1, 1e-6

    @classmethod
    def obstacle(cls, functional: PayoffFunctional, x0: Array) -> str:
        form = affine_form(functional) if np.isinf(functional.barriers).all() else None
        is_covered = form is not None and (x0[list(form.is_log)] > 0).all()
        return "" if is_covered else "an affine model and discount, a payoff of one state, and no barrier"

    @property
    def form(self) -> Affine:
        form = affine_form(self.functional)
        assert form is not None
        return form

    @property
    def first_levels(self) -> Levels:
        return (0 if self.tolerance >= 1e-3 else 2,)

    def is_affordable(self, levels: Levels) -> bool:
        return levels[0] < len(RESOLUTIONS)

    def solve(self, levels: Levels, theta: Array, x0: Array, taus: Array) -> Array:
        try:
            return self._by_series(levels[0], theta, x0, taus)
        except ModelError:
            # The law of the jumps may have no characteristic function, and a nudged parameter no law.
            return np.full(len(taus), np.nan)

    def _by_series(self, level: int, theta: Array, x0: Array, taus: Array) -> Array:
        functional, accuracy = self.functional, 1e-3 * 0.01 ** min(level, 4)
        maturity = functional.t0 + taus.max()
        if self.form.target is None:
            discounts = np.exp(self._log_transform(theta, x0, np.zeros(1), taus, accuracy)[0].real)
            return discounts * functional.evaluate(functional.payoff, x0, maturity, theta)
        (means, deviations), (reach, highest) = self._bulk, RESOLUTIONS[level]
        # A jump may be too rare to show in the standard deviation.
        widths = reach * np.maximum(deviations, self.form.jump_size(self.theta) / 3)
        lower, upper = (means - widths).min(), (means + widths).max()
        if not (count := highest * (upper - lower) / (np.pi * deviations.min())) < MOST_TERMS:
            return np.full(len(taus), np.nan)
        frequencies = np.arange(int(count)) * np.pi / (upper - lower)
        logs = self._log_transform(theta, x0, frequencies, taus, accuracy) - 1j * lower * frequencies[:, None]
        return self._payoff_series(theta, maturity, lower, upper, frequencies) @ np.exp(logs).real

    def _payoffs(self, y: Array, time: float, theta: Array) -> Array:
        return self.functional.evaluate(self.functional.payoff, self._states([y]), time, theta)

    def _states(self, coordinates: list[Array]) -> list[Array]:
        """Every state is given the target's value, as the payoff reads no other."""
        return [np.exp(coordinates[0]) if self.form.is_log[self.form.target or 0] else coordinates[0]] * len(self.x0)

    @functools.cached_property
    def _tilt(self) -> int:
        """1 for a payoff that grows as exp(y), like a call's. The density takes over that factor."""
        if self.form.target is None or self.model.measure is not None:
            return 0
        places = self.form.coordinates(self.x0)[self.form.target] + np.array([-20, 20, 21])
        low, high, higher = self._payoffs(places, self.functional.t0 + self.taus.max(), self.theta)
        return int(low == 0 and abs(higher / high - np.e) < 0.01)

    def _log_transform(self, theta: Array, x0: Array, frequencies: Array, taus: Array, accuracy: float) -> Array:
        exponents = self.form.exponents(theta, frequencies, self._tilt, taus, accuracy)
        return np.tensordot(np.append(1, self.form.coordinates(x0)), exponents, 1)

    @functools.cached_property
    def _bulk(self) -> tuple[Array, Array]:
        """The mean and the standard deviation of the target at each horizon, from the transform near zero."""
        target = self.form.target or 0
        deviations = self.spread[[target]] / (self.x0[target] if self.form.is_log[target] else 1)
        for _ in range(4):
            frequency = 0.1 / deviations.max()
            at_zero, near = self._log_transform(self.theta, self.x0, np.array([0, frequency]), self.taus, 1e-6)
            deviations = np.sqrt(2 * np.abs((at_zero - near).real)) / frequency
            if not 0.01 > frequency * deviations.max() > 0 and not frequency * deviations.max() > 0.5:
                break
        return near.imag / frequency, deviations

    def _payoff_series(self, theta: Array, time: float, lower: float, upper: float, frequencies: Array) -> Array:
        """The payoff's cosine coefficients, by Gauss's rule on panels that end at its kinks."""
        functional, model, rule = self.functional, self.model, legendre_rule(NODES)
        kinks = formula_function(
            model.states, model.time, functional.symbols, (*kink_formulas(model, functional.payoff),)
        )

        def signs(y: list[Array], *others: object) -> Array:
            return kinks(self._states(y), *others)

        def gauss(edges: Array) -> tuple[Array, Array]:
            halves = np.diff(edges)[:, None] / 2
            y = rule.nodes_between(edges)
            return y - lower, halves * rule.weights * self._payoffs(y, time, theta) * np.exp(-self._tilt * y)

        edges = np.linspace(lower, upper, len(frequencies) // TERMS_IN_A_PANEL + 2)
        (y, masses), series = gauss(edges), np.zeros(len(frequencies))
        cuts = np.array(sign_changes(signs, theta, np.linspace(lower, upper, 2000), time))
        owners = (edges.searchsorted(cuts) - 1).clip(0, len(y) - 1)
        for panel in np.unique(owners):
            places, own = gauss(np.union1d(edges[panel : panel + 2], cuts[owners == panel]))
            series, masses[panel] = series + np.cos(np.outer(frequencies, places)) @ own.ravel(), 0
        # The other panels are alike, so the sum over them is a Fourier transform.
        sums = np.fft.fft(masses, 2 * len(y), axis=0)[np.arange(len(frequencies)) % (2 * len(y))]
        series += (sums * np.exp(-1j * np.outer(frequencies, y[0]))).real.sum(axis=1)
        series[0] /= 2
        return series * 2 / (upper - lower)
