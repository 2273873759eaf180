"""The finite piece of a one-dimensional state space on which the backward equation is solved."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.model.model import Model
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.grid import Axis
from pyuima.transitions.moments.joints import sign_changes
from pyuima.transitions.moments.state_space import StateSpace, state_space
from pyuima.transitions.moments.steps import Steps

#: A domain stops this short of an end of the state space, in increments and in distances to the nearest state.
#: Any closer, and rounding costs more than the truncation.
GAP_IN_INCREMENTS, GAP_IN_DISTANCES = 1e-8, 1e-4
#: Nor does it go past this many times the states' size.
FARTHEST = 1e7
#: The most that the action rises from zero between two probes.
LEAP = 16
#: The shares of the way to the farthest limit at which the coefficients are probed.
_SHARES = np.concatenate([[0], np.geomspace(1e-14, 0.03, 250, endpoint=False), np.linspace(0.03, 1, 250)])


class Domain:
    """How far the process strays from the steps' states, at one parameter vector. Positions are in the coordinate z."""

    def __init__(self, model: Model, theta: Array, steps: Steps) -> None:
        self.model, self.theta, self.duration = model, theta, steps.longest
        times = np.unique(steps.times[:, None] + np.linspace(0.02, 0.98, 5) * steps.lengths[:, None])
        #: A column of the times at which the coefficients are looked at.
        self.times = times[: None if generator(model).depends_on_time else 1, None]
        self.extremes = extremes = np.array([steps.states.min(), steps.states.max()])
        drift, variance = self.coefficients(extremes)
        #: The size of an increment.
        self.spread = float(np.max(np.abs(drift) * self.duration + np.sqrt(variance * self.duration))) or 1.0
        self.size = self.spread + np.abs(extremes).max()
        self.space = StateSpace(*self._ends(extremes, float(np.median(steps.states))))
        limits = self.limits()
        starts = np.clip(self.space.coordinate(extremes), *limits)
        self._trails = [self._trail(start, limit) for start, limit in zip(starts, limits, strict=True)]

    def coefficients(self, x: Array) -> Array:
        """The drift and the squared diffusion, each as (time, x)."""
        return generator(self.model).evaluate([x], [self.times], self.theta)

    def within(self, rarity: float) -> Array:
        """The interval that a step leaves with a probability of about exp(-rarity)."""
        return np.array([np.interp(rarity, rarities, places) for rarities, places in self._trails])

    def axis(self, ends: Array, size: int, formulas: Callable[..., Array], theta: Array, growth: int = 0) -> Axis:
        """One that is densest in the core, with joints where one of `formulas` changes sign at `theta`."""
        core, joints = self._core.clip(*ends), functools.partial(sign_changes, formulas, theta, time=self.times[0, 0])
        return Axis(self.space, ends, core.mean(), np.ptp(core) / 2 or np.ptp(ends), size, joints, growth)

    @functools.cached_property
    def _core(self) -> Array:
        """Where steps usually go, less the thin layers at the ends of the state space."""
        usual, ends = self.within(1), np.array(self.space)
        layers = self.space.coordinate(0.99 * ends + 0.01 * self.space.state(usual[::-1]))
        return np.clip(usual, *np.where(np.isfinite(ends), layers, ends))

    def _ends(self, extremes: Array, middle: float) -> list[float]:
        """The ends of the state space. A zero of the diffusion that the process crosses is none."""
        nudge = 1e-6 * self.spread
        spaces = (state_space(self.model, self.theta, middle + shift, self.times[0, 0]) for shift in (0, nudge, -nudge))
        space = next((ends for ends in spaces if ends[0] < ends[1]), (-np.inf, np.inf))
        ends = []
        for side, end, extreme in zip((-1, 1), space, extremes, strict=True):
            drifts, variances = self.coefficients(end + nudge * np.array([-side, 0, side]))
            flows_out = (side * drifts > 0).all(axis=1).any() and (variances[:, -1] > 0).all()
            crossed = flows_out or side * (extreme - end) > 0
            ends.append(side * np.inf if crossed else end)
        return ends

    def limits(self, share: float = 1.0) -> Array:
        """The farthest that the domain goes on each side, if it leaves this share of the usual gap to an end."""
        limits = []
        for side, end in zip((-1, 1), self.space, strict=True):
            nearest = np.abs(self.extremes - end).min() or np.inf
            gap = max(share * min(GAP_IN_INCREMENTS * self.spread, GAP_IN_DISTANCES * nearest), 1e-13 * abs(end))
            limits.append(end - side * gap if np.isfinite(end) else side * FARTHEST / share * self.size)
        return self.space.coordinate(np.array(limits))

    def _trail(self, start: float, limit: float) -> tuple[Array, Array]:
        """Places from `start` towards `limit`, and minus the log-probability of reaching each within a step.

        That is Freidlin and Wentzell's action: the greatest, over energies E, of the integral of
        (sqrt(a^2 + 2 E S) - a) / S dz, less E tau, where a is the drift in the direction of travel.
        """
        places = start + (limit - start) * _SHARES
        states = self.space.state(places)
        x, distances = states[1:], np.abs(states[1:] - states[0])
        (drift, variance), (slope, bend) = self.coefficients(x), self.space.slopes(x)
        outward, variance = np.sign(limit - start) * (drift * slope + variance * bend / 2), variance * slope**2
        energies = 4.0 ** np.arange(-1, 7)[:, None] / self.duration
        speeds = np.sqrt(outward**2 + 2 * energies[:, None] * variance)
        # The second form is the first without its cancellation.
        momenta = np.where(outward > 0, 2 * energies[:, None] / (speeds + outward), (speeds - outward) / variance)
        momenta = np.nan_to_num(momenta.min(axis=1), nan=1e30, posinf=1e30)
        # Each stretch counts at its easier end, or one in which the drift turns would stop short of where it leads.
        momenta[:, 1:] = np.minimum(momenta[:, 1:], momenta[:, :-1])
        gains = momenta * np.abs(np.diff(places))
        actions = (gains.cumsum(axis=1) - energies * self.duration).max(axis=0)
        # A far place weighs on the second moment by its squared distance.
        actions -= np.log1p((distances / (2 * self.spread)) ** 2)
        # A power-law tail is never rare enough. Cutting it ever farther out shows whether the moments settle.
        reach = np.log(distances / self.size)
        actions = np.maximum(actions, reach + np.minimum(reach, 6))
        # Where a strong drift's reach ends the action leaps, anywhere within a stretch. So it may only double in each.
        actions, doubled = np.append(0, np.maximum.accumulate(np.maximum(actions, 0))), 2.0 ** np.arange(len(places))
        return np.minimum.accumulate((actions + LEAP) / doubled) * doubled - LEAP, places
