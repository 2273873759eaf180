"""Expectations in an affine model, from the cosine series of the discounted density (Fang and Oosterlee's method)."""

import functools

import numpy as np

from pyuima.arrays import Array
from pyuima.functionals.affine import Affine, affine_form
from pyuima.functionals.functional import Functional, Refining
from pyuima.numerics.levels import Levels
from pyuima.numerics.quadrature import legendre_rule
from pyuima.transitions.moments.generator import formula_function
from pyuima.transitions.moments.joints import kink_formulas, sign_changes

#: At each level: how many standard deviations the series spans each way, and its highest frequency times one.
RESOLUTIONS = ((5, 6), (7, 9), (10, 14), (13, 22), (18, 36), (26, 60), (40, 100))
#: A panel of the quadrature has this many nodes, and spans this many terms' worth of the range.
NODES, TERMS_IN_A_PANEL = 16, 5


class Transform(Refining):
    name, resolutions, usual_tolerance = "transform", 1, 1e-6

    @classmethod
    def obstacle(cls, functional: Functional, x0: Array) -> str:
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
        functional, accuracy = self.functional, 1e-3 * 0.01 ** min(levels[0], 4)
        maturity = functional.t0 + taus.max()
        if self.form.target is None:
            discounts = np.exp(self._log_transform(theta, x0, np.zeros(1), taus, accuracy)[0].real)
            return discounts * functional.evaluate(functional.payoff, x0, maturity, theta)
        (means, deviations), (reach, highest) = self._bulk, RESOLUTIONS[levels[0]]
        lower, upper = (means - reach * deviations).min(), (means + reach * deviations).max()
        if not (count := highest * (upper - lower) / (np.pi * deviations.min())) < 10 * reach * highest:
            return np.full(len(taus), np.nan)
        frequencies = np.arange(int(count)) * np.pi / (upper - lower)
        logs = self._log_transform(theta, x0, frequencies, taus, accuracy) - 1j * lower * frequencies[:, None]
        return self._payoff_series(theta, maturity, lower, upper, frequencies) @ np.exp(logs).real

    def _log_transform(self, theta: Array, x0: Array, frequencies: Array, taus: Array, accuracy: float) -> Array:
        exponents = self.form.exponents(theta, frequencies, taus, accuracy)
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
        to_state = np.exp if self.form.is_log[self.form.target or 0] else np.positive
        kinks = formula_function(
            model.states, model.time, functional.symbols, (*kink_formulas(model, functional.payoff),)
        )

        def signs(y: list[Array], *others: object) -> Array:
            return kinks([to_state(y[0])] * len(self.x0), *others)

        edges = np.linspace(lower, upper, len(frequencies) // TERMS_IN_A_PANEL + 2)
        edges = np.union1d(edges, sign_changes(signs, theta, np.linspace(lower, upper, 2000), time))
        halves = np.diff(edges)[:, None] / 2
        y, weights = (edges[:-1, None] + halves * (1 + rule.nodes)).ravel(), (halves * rule.weights).ravel()
        masses = weights * functional.evaluate(functional.payoff, [to_state(y)] * len(self.x0), time, theta)
        series = np.cos(np.outer(frequencies, y[masses != 0] - lower)) @ masses[masses != 0] * 2 / (upper - lower)
        series[0] /= 2
        return series
