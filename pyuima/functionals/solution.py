"""The choice of a method for each horizon, and the derivatives of what it finds."""

import functools
import itertools
import math
from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ConvergenceWarning, ModelError, choose, warn
from pyuima.functionals.affine import affine_form
from pyuima.functionals.backward import Backward
from pyuima.functionals.functional import Options, PayoffFunctional, Solver
from pyuima.functionals.monte_carlo import MonteCarlo
from pyuima.functionals.transform import Transform
from pyuima.numerics.differences import relative_widths
from pyuima.transitions.moments.conditional import in_domain
from pyuima.transitions.moments.steps import Steps

SOLVERS: dict[str, type[Solver]] = {solver.name: solver for solver in (Transform, Backward, MonteCarlo)}
#: Above this relative error the next method is tried.
FAIR_ERROR = 1e-3


class Solution:
    """The expectation of a functional at several horizons. Arrays are (value or error, ..., tau)."""

    def __init__(
        self,
        functional: PayoffFunctional,
        theta: Array,
        x0: Array,
        taus: Array,
        method: str = "auto",
        options: Options | None = None,
    ) -> None:
        self.functional, self.theta, self.x0, self.options = functional, theta, x0, options or Options()
        distinct, self._which = np.unique(taus, return_inverse=True)
        with np.errstate(all="ignore"):
            self.solvers = self._solve(self._candidates(method), distinct)
            self.values = self._joined(lambda solver: solver.estimate(solver.own_versions))
            error = max(map(_relative_error, self.solvers))
        if not np.isfinite(self.values).all():
            raise ModelError(
                "The expectation is infinite or undefined: the process may explode, or reach states where the payoff "
                "or the discount has no value."
            )
        if error > self.options.warning_error:
            advice = "It may be infinite, rest on paths that are too rare, or have too little noise for its drift."
            warn(f"The expectation has a relative error of about {error:.0e}. {advice}", ConvergenceWarning)

    @functools.cached_property
    def derivatives(self) -> Array:
        """As (value or error, first or second, variable, tau), by the states, the parameters and the horizon."""
        with np.errstate(all="ignore"):
            return self._joined(_derivatives)

    def _candidates(self, method: str) -> list[type[Solver]]:
        if (named := choose({"auto": None, **SOLVERS}, method, "method")) is None:
            # A grid in one state minds neither a rough density nor a payoff that grows. A normal law is not rough.
            prefers_grid = len(self.x0) == 1 and self.functional.payoff.has(*self.functional.model.states)
            prefers_grid = prefers_grid and not ((form := affine_form(self.functional)) and form.has_steady_noise)
            return sorted(SOLVERS.values(), key=lambda kind: not (prefers_grid and kind is Backward))
        if lack := named.obstacle(self.functional, self.x0):
            raise ModelError(f'method="{method}" needs {lack}. Use method="auto".')
        return [named]

    def _solve(self, kinds: list[type[Solver]], taus: Array) -> list[Solver]:
        """Solvers for the sorted horizons, in their order."""
        solvers: list[Solver] = []
        kinds = list(itertools.dropwhile(lambda kind: kind.obstacle(self.functional, self.x0), kinds))
        while len(taus) and kinds:
            first = taus.searchsorted(taus[-1] / kinds[0].span(self.functional))
            own = [kinds[0](self.functional, self.theta, self.x0, taus[first:], self.options)]
            error, is_quick = _relative_error(own[0]), len(self.x0) == 1
            # Only a grid in one state costs so little that it is worth trying to better a fair result.
            rest = [kind for kind in kinds[1:] if error > FAIR_ERROR or (is_quick and kind is Backward)]
            if error > (self.options.tolerance or Transform.usual_tolerance):
                others = self._solve(rest, taus[first:])
                own = others if max(map(_relative_error, others), default=math.inf) < error else own
            solvers, taus = own + solvers, taus[:first]
        return solvers

    def _joined(self, part: Callable[[Solver], Array]) -> Array:
        return np.concatenate([part(solver) for solver in self.solvers], axis=-1)[..., self._which]


def _relative_error(solver: Solver) -> float:
    return solver.relative(*solver.estimate(solver.own_versions))


def _derivatives(solver: Solver) -> Array:
    """By central differences, or to one side where the model is undefined on the other."""
    functional, d = solver.functional, len(solver.x0)
    widths = [*10 * solver.nudge * solver.spread, *relative_widths(solver.theta, solver.nudge), solver.nudge]
    rows = []
    for direction, width in zip(np.eye(len(widths)), widths, strict=True):

        @functools.cache
        def moved(count: int, shift: Array = direction * width) -> Array:
            x0, taus = solver.x0 + count * shift[:d], solver.taus * (1 + count * shift[-1])
            theta = solver.theta + count * shift[d:-1] if shift[d:-1].any() else solver.theta
            is_inside = functional.barriers[0] < x0[0] < functional.barriers[1]
            if not (
                is_inside
                and in_domain(solver.model, functional.of_model(theta), Steps.of(x0, functional.t0, taus[0]))[0]
            ):
                return math.nan * solver.own_versions
            return solver.versions(theta, x0, taus) if count else solver.own_versions

        centre = 0 if np.isfinite(moved(-1) + moved(1)).all() else 1 if np.isfinite(moved(1)).all() else -1
        below, middle, above = (moved(centre + count) for count in (-1, 0, 1))
        step, bend = width * (solver.taus if direction[-1] else 1), above - 2 * middle + below
        rows.append([solver.estimate(((above - below) / 2 - centre * bend) / step), solver.estimate(bend / step**2)])
    return np.transpose(rows, (2, 1, 0, 3))
