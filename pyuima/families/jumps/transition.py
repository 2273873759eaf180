"""The law of a step of one equation with Poisson jumps: a mixture of the diffusion's law and a rest that has jumps."""

import contextlib
import functools
from collections.abc import Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError, ParameterError
from pyuima.families.family import family_of
from pyuima.families.jumps.brownian import without_jumps
from pyuima.families.jumps.moves import is_monotone, law_at
from pyuima.families.jumps.solver import JumpSolver, Table, chance_of_none
from pyuima.transitions.density.refinement import TOLERANCE
from pyuima.transitions.diffusion import MOST_TIMED_STEPS
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.transition import BUDGET, Density, Quantiles, Transition

#: The normal scores at which the diffusion's quantiles are tabulated.
SCORES = np.linspace(-7, 7, 561)


class JumpTransition(Transition):
    """A jump out of the state space ends the path, so the density may have less than the whole mass."""

    def covers(self, theta: Array, steps: Steps) -> bool:
        """Whether there is one equation, with a diffusion, whose moves by a jump have a density."""
        model = self.model
        if model.equation_number > 1 or len(model.marks) != 1 or not any(model.diffusion):
            return False
        try:
            law = law_at(model, theta)
            law.log_density(np.zeros(1))
        except ParameterError:
            # The density is then undefined, which a search can leave and a refusal cannot.
            return True
        except ModelError:
            return False
        return not law.is_discrete and is_monotone(model, theta, steps.states[0], steps.times[0])

    def knows_law(self, theta: Array, steps: Steps) -> bool:
        is_quick = len(steps) <= MOST_TIMED_STEPS or not JumpSolver(self.model, theta, steps, 0, True).varies
        return is_quick and self.covers(theta, steps)

    def logpdf(self, theta: Array, steps: Steps, ends: Array) -> Array:
        return self.density(theta, steps, ends).values

    @np.errstate(all="ignore")
    def density(
        self, theta: Array, steps: Steps, ends: Array, budget: float = BUDGET, needs_all: bool = False
    ) -> Density:
        self._require(theta, steps, "transition density")
        try:
            return self._density(theta, steps, ends[:, 0], budget, needs_all)
        except ParameterError:
            return Density(unknown := np.full(len(steps), np.nan), np.full(len(steps), np.inf), lambda at: unknown)

    def _density(self, theta: Array, steps: Steps, ends: Array, budget: float, needs_all: bool) -> Density:
        """The diffusion's part is taken out where a formula gives it. Other steps are long enough for a mesh."""

        def quiet(at: Array, logs: Array) -> Array:
            return np.nan_to_num(np.exp(logs) * chance_of_none(self.model, at, steps, ends))

        def solved(rows: np.ndarray, own: Array | None) -> Density:
            return JumpSolver(self.model, theta, steps.take(rows), budget, needs_all, own).density(ends[rows])

        still = self._diffusion.density(theta[self._positions], steps, ends[:, None], 0.0)
        own, blur = quiet(theta, still.values), np.where(np.isnan(still.values), np.inf, still.errors.clip(max=1e3))
        totals, errors = np.zeros(len(steps)), np.full(len(steps), np.inf)
        split = np.flatnonzero(np.isfinite(blur) & (np.median(blur) < TOLERANCE))
        if len(split):
            rest = solved(split, own[split])
            totals[split] = own[split] + rest.values
            blur[split] *= np.nan_to_num(own[split] / totals[split])
            errors[split] = rest.errors + blur[split]
        if len(others := np.flatnonzero((blur > TOLERANCE) | (len(split) == 0))):
            whole = solved(others, None)
            totals[others], errors[others] = whole.values, whole.errors

        @np.errstate(all="ignore")
        def nearby(at: Array) -> Array:
            totals = np.full(len(steps), np.nan)
            with contextlib.suppress(ParameterError):
                if len(split):
                    totals[split] = rest.nearby(at) + quiet(at, still.nearby(at[self._positions]))[split]
                if len(others):
                    totals[others] = whole.nearby(at)
            return np.log(totals)

        return Density(np.log(totals), errors, nearby)

    @np.errstate(all="ignore")
    def cdf(self, theta: Array, steps: Steps, ends: Array) -> Array:
        from scipy.special import ndtr

        self._require(theta, steps, "transition distribution function")
        scores, none = np.full((2, len(steps)), np.nan)
        for table in self.tables(theta, steps):
            scores[table.rows] = np.interp((ends[table.rows, 0] - table.shifts) / table.scales, *table[1:3])
            none[table.rows] = table.none
        still = self._diffusion.cdf(theta[self._positions], steps, ends)[:, 0]
        return (none * still + (1 - none) * ndtr(scores))[:, None]

    def quantiles(self, theta: Array, steps: Steps) -> Quantiles:
        from scipy.special import ndtri

        self._require(theta, steps, "transition quantiles")
        laws = [(ndtri(shares), states) for states, shares in _mixtures(self, tuple(theta), steps)]
        return lambda p: np.array([np.interp(ndtri(p), *law) for law in laws]).T[..., None]

    def moments(self, theta: Array, steps: Steps) -> tuple[Array, Array]:
        """Those of the tabulated law."""
        self._require(theta, steps, "conditional moments")
        means, variances = np.empty((2, len(steps), 1))
        for row, (states, shares) in enumerate(_mixtures(self, tuple(theta), steps)):
            masses = np.diff((shares[1:] + shares[:-1]) / 2, prepend=0, append=1)
            means[row] = masses @ states
            # The trapezoidal rule overstates the square within each cell.
            variances[row] = masses @ (states - means[row]) ** 2 - np.diff(shares) @ np.diff(states) ** 2 / 3
        return means, variances[..., None]

    def tables(self, theta: Array, steps: Steps) -> Iterator[Table]:
        """The laws of the ends given a jump, for as many of the steps as they can be had."""
        return JumpSolver(self.model, theta, steps, BUDGET / 4, True).tables()

    @property
    def _diffusion(self) -> Transition:
        return family_of(still := without_jumps(self.model)).transition(still)

    @functools.cached_property
    def _positions(self) -> list[int]:
        """Of the diffusion's parameters."""
        return [self.model.names.index(name) for name in self._diffusion.model.names]

    def _require(self, theta: Array, steps: Steps, wanted: str) -> None:
        if not self.covers(theta, steps):
            raise self._refusal(wanted)


@functools.lru_cache(maxsize=1)
@np.errstate(all="ignore")
def _mixtures(law: JumpTransition, parameters: tuple[float, ...], steps: Steps) -> list[tuple[Array, Array]]:
    """For each step, rising states with the distribution function there. They are NaN where it cannot be had."""
    from scipy.special import ndtr

    theta, found = np.array(parameters), [(np.full(2, np.nan), np.full(2, np.nan))] * len(steps)
    stills = law._diffusion.quantiles(theta[law._positions], steps)(ndtr(SCORES))[..., 0].T
    for rows, values, scores, none, shifts, scales in law.tables(theta, steps):
        is_held = abs(scores := np.maximum.accumulate(scores)) < SCORES[-1]
        for row, shift, scale in np.broadcast(rows, shifts, scales) if is_held.any() else ():
            states = np.union1d(stills[row], own := shift + scale * values[is_held])
            parts = ndtr([np.interp(states, stills[row], SCORES), np.interp(states, own, scores[is_held])])
            found[row] = states, np.array([none, 1 - none]) @ parts
    return found
