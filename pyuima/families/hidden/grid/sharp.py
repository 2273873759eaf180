"""The filter of readings that all but fix the state, which no one grid could resolve.

Each row has a few Gauss-Hermite nodes of its own, around the state at which its reading is expected. As the noise
vanishes they close in on that state, and the likelihood becomes that of a fully observed path.
"""

import contextlib
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.errors import InputError
from pyuima.estimation.contrasts.true_likelihood import SEARCH_BUDGET
from pyuima.families.hidden.grid.design import Design
from pyuima.families.hidden.grid.form import hidden_transition
from pyuima.families.hidden.grid.rough_path import PROBES
from pyuima.families.hidden.reading_laws import first_moments
from pyuima.model.hidden import HiddenModel
from pyuima.numerics.quadrature import normal_rule
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.stationary import stationary_law
from pyuima.transitions.transition import USELESS_ERROR

#: Readings are sharp if each leaves the state a standard deviation below this share of that of a step.
SHARP = 0.25
#: The nodes of a row at level 0. Each level adds two.
NODES = 5
NEWTON_STEPS = 4


@functools.lru_cache(maxsize=64)
def _reading(model: HiddenModel) -> Callable[..., Array] | None:
    """The mean, its slope and the standard deviation of a lone reading that is normal, or whose logarithm is."""
    if model.observed or [reading.law for reading in model.readings] not in (["dnorm"], ["dlnorm"]):
        return None
    (reading,), (x,) = model.readings, model.states
    arguments = dict(zip((name.removesuffix("log") for name in reading.names), reading.arguments, strict=True))
    if arguments.keys() != {"mean", "sd"} or any(part.has(model.time) for part in reading.arguments):
        return None
    return array_function([[x], model.symbols], [arguments["mean"], arguments["mean"].diff(x), arguments["sd"]])


@dataclass(frozen=True, eq=False)
class SharpReadings:
    """Arrays have a row for each of the table's that was read. They serve parameters close to `theta`."""

    design: Design
    theta: Array
    reading: Callable[..., Array]
    #: The readings, on the scale on which they are normal, and about the states at which they are expected.
    seen: Array
    guesses: Array

    @classmethod
    def of(cls, design: Design, theta: Array) -> "SharpReadings | None":
        """None unless each reading points to one state, and sharply. A stated start must have a reading."""
        is_late = design.model.states_start and not design.table.is_read[np.isnan(design.table.steps)].all()
        if is_late or (reading := _reading(design.model)) is None:
            return None
        seen, (lower, upper) = design.table.values[design.table.is_read, 0], design.space(theta)
        seen = np.log(seen) if design.model.readings[0].law == "dlnorm" else seen
        x = PROBES[(lower < PROBES) & (upper > PROBES)]
        means, slopes, _ = reading([x], theta)
        if (slopes > 0).any() == (slopes < 0).any():
            return None
        order = np.flatnonzero(np.isfinite(means))[:: 1 if (slopes > 0).any() else -1]
        found = cls(design, theta, reading, seen, np.interp(seen, means[order], x[order], np.nan, np.nan))
        return found if (found._laws(theta)[1] < SHARP * found._step_sd).all() else None

    @cached_property
    def _rule(self) -> tuple[Array, Array]:
        nodes, weights = normal_rule(NODES + 2 * self.design.level)
        return nodes[0], weights

    @cached_property
    def _steps(self) -> Array:
        """The time since the last reading, and NaN at each subject's first."""
        table = self.design.table
        times, owners = table.clock.times[table.is_read], table.owners[table.is_read]
        return np.where(np.diff(owners, prepend=-1), np.nan, np.diff(times, prepend=np.nan))

    @cached_property
    def _step_sd(self) -> Array:
        """Of the shorter of the steps on either side."""
        lengths = np.fmin(np.fmin(self._steps, np.roll(self._steps, -1)), self.design.table.usual_step)
        return np.sqrt(self.design.form.motion([self.guesses], self.theta)[1] * lengths)

    def _laws(self, theta: Array) -> tuple[Array, Array, Array]:
        """The state at which each reading is expected, the deviation that it leaves, and the slope of its mean."""
        x = self.guesses
        for _ in range(NEWTON_STEPS):
            mean, slope, sd = self.reading([x], theta)
            x = x + (self.seen - mean) / slope
        return x, abs(sd / slope), abs(slope)

    def nodes(self, theta: Array) -> tuple[Array, Array]:
        """Arrays (row, node): the states, and their weights in an integral against the reading's density."""
        (scores, weights), (centres, widths, slopes) = self._rule, (part[:, None] for part in self._laws(theta))
        x = centres + widths * scores
        mean, _, sd = self.reading([x], theta)
        ratios = widths / abs(sd) * np.exp((scores**2 - ((self.seen[:, None] - mean) / sd) ** 2) / 2)
        # Where the nodes nearly coincide the ratio is lost in rounding, and its limit serves.
        return x, weights * np.where(widths > 1e-7 * abs(centres), ratios, 1 / slopes)

    @cached_property
    def _moves(self) -> tuple[Array, Array, Callable[[Array], Array]]:
        """The centres and widths of nodes that stay put, and the log-densities (step, node, node) between them.

        Those between a vector's own nodes are interpolated, and so are smooth in the parameters, as differences need.
        """
        (centres, widths, _), hidden = self._laws(self.theta), self.design.form.hidden
        widths, rows = np.maximum(widths, SHARP**2 * self._step_sd), np.flatnonzero(~np.isnan(self._steps))
        transition, is_logged = hidden_transition(hidden, self.design.space(self.theta) == (0, math.inf))
        x = centres[:, None] + widths[:, None] * self._rule[0]
        x, count = np.log(x) if is_logged else x, len(hidden.names)
        starts, ends, lengths = np.broadcast_arrays(x[rows - 1, :, None], x[rows, None], self._steps[rows, None, None])
        steps = Steps.of(starts.reshape(-1, 1), 0.0, lengths.ravel())
        density = transition.density(self.theta[:count], steps, ends.reshape(-1, 1), SEARCH_BUDGET, needs_all=True)

        def logs(theta: Array) -> Array:
            is_same = (theta == self.theta)[list(self.design.form.positions)].all()
            values = density.values if is_same else density.nearby(theta[:count])
            return np.where(density.errors > USELESS_ERROR, np.nan, values).reshape(ends.shape) - is_logged * ends

        return centres[:, None], widths[:, None], logs

    def _start(self, theta: Array, x: Array) -> Array:
        """The density of the first state."""
        model, hidden = self.design.model, self.design.form.hidden
        if model.diffuse:
            return np.ones_like(x)
        if model.xinit_covariance is not None:
            mean, variance = (part.item() for part in first_moments(model, theta))
            return np.exp(-((x - mean) ** 2) / variance / 2) / np.sqrt(2 * math.pi * variance)
        with contextlib.suppress(InputError):
            law = stationary_law(hidden, theta[: len(hidden.names)], self.design.anchor, lambda x: x[:0])
            return np.exp(law.logpdf(x.ravel())).reshape(x.shape)
        return np.nan * x

    def _carriers(self, theta: Array) -> Array:
        """For each row, the matrix that takes the masses of the row before to its own, times its reading's density."""
        (x, weights), (centres, widths, logs), scores = self.nodes(theta), self._moves, self._rule[0]
        vandermonde = functools.partial(np.polynomial.hermite_e.hermevander, deg=len(scores) - 1)
        basis = vandermonde((x - centres) / widths) @ np.linalg.inv(vandermonde(scores))
        is_first, carriers = np.isnan(self._steps), np.empty((*x.shape, len(scores)))
        rows = np.flatnonzero(~is_first)
        carriers[rows] = np.exp(basis[rows - 1] @ logs(theta) @ basis[rows].mT)
        carriers[is_first] = self._start(theta, x[is_first])[:, None]
        return carriers * weights[:, None]

    def terms(self, thetas: Array) -> Array:
        """An array (row of `thetas`, row of the table)."""
        terms = np.zeros((len(thetas), len(self.design.table.values)))
        totals = _carried(np.stack([self._carriers(theta) for theta in thetas], axis=1)).sum(axis=2)
        is_logged = self.design.model.readings[0].law == "dlnorm"
        terms[:, self.design.table.is_read] = np.log(totals.T) - is_logged * self.seen
        return terms

    def moments(self) -> Array:
        """An array (filtered or smoothed, mean or standard deviation, row)."""
        x, carriers = self.nodes(self.theta)[0], self._carriers(self.theta)
        filtered = _carried(carriers[:, None])[:, 0]
        later = np.vstack([_carried(carriers.mT[:0:-1, None])[::-1, 0], np.ones(x.shape[1])])
        masses = np.array([filtered, filtered * later])
        masses /= masses.sum(axis=2, keepdims=True)
        mean = np.vecdot(masses, x)
        return np.stack([mean, np.sqrt(np.vecdot(masses, (x - mean[..., None]) ** 2))], axis=1)


def _carried(carriers: Array) -> Array:
    """From matrices (row, batch, node, node), the masses (row, batch, node) that each makes of the law before it."""
    masses, law = np.empty(carriers.shape[:3]), np.ones(carriers.shape[1:3])
    for row, carrier in enumerate(carriers):
        masses[row] = law = ((law / law.sum(axis=1, keepdims=True))[:, None] @ carrier)[:, 0]
    return masses
