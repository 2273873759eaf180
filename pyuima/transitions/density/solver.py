"""The law of any steps of one equation: by the series where that is accurate, and on meshes for the rest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.model.model import Model
from pyuima.numerics.threads import one_blas_thread
from pyuima.transitions.density.elements import Laws, work
from pyuima.transitions.density.mesh import Mesh, mesh_for
from pyuima.transitions.density.short_steps import FULL, QUICK, Series, series
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.joints import joints
from pyuima.transitions.moments.state_space import state_space
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.transition import ACCURACY, Density, Quantiles

#: A mesh's result stands if the next level changes it by less than this. The series' last terms may be as large.
TOLERANCE = ACCURACY / 2
#: The quick series stands in for the full one where they are this close.
QUICK_TOLERANCE = 2e-7
#: The series does not see a boundary or a kink, so a bridge's chance of touching one must be below exp(-this).
CLEARANCE = 16.0
LEVELS = 7
#: Steps share a mesh while it has so few elements, they are so few, and their lengths are within this ratio.
SHARED_ELEMENTS, SHARED_STEPS, SHARED_RATIO = 16, 50_000, 4.0
#: The states in each element between which quantiles are interpolated, and the level of their mesh.
TABLE_POINTS, TABLE_LEVEL = 64, 1

Rows = np.ndarray
Space = tuple[float, float]


class Patch(NamedTuple):
    """Steps that are solved together."""

    rows: Rows
    mesh: Mesh


@dataclass
class Solver:
    """For one vector of parameters. It gives up on steps once it has spent `budget`, in the unit of `work`."""

    model: Model
    theta: Array
    steps: Steps
    budget: float

    @np.errstate(all="ignore")
    @one_blas_thread()
    def density(self, ends: Array) -> Density:
        model, count = self.model, len(ends)
        quick, full = series(model, QUICK), series(model, FULL)
        values, errors = full(self.theta, self.steps, ends) if full else np.full((2, count), np.nan)
        errors, patches, is_known = np.nan_to_num(errors, nan=np.inf), [], np.zeros(count, bool)
        for space, rows in self._spaces():
            is_inside = (space[0] < ends[rows]) & (ends[rows] < space[1])
            outside, rows = rows[~is_inside], rows[is_inside]
            values[outside], errors[outside] = -np.inf, self._error_outside(space, outside, ends[outside])
            is_known[rows] = True
            errors[rows] += (touching := self._chance_of_touching(space, rows, ends[rows]))
            if self._moves(space, np.append(rows, outside)):
                # No mesh follows a boundary through time.
                errors[outside], errors[rows[touching > 0]], rows = np.inf, np.inf, rows[touching == 0]
            patches += self._refine(Laws.logpdf, space, rows[errors[rows] > TOLERANCE], ends, values, errors)
        values[~is_known & (errors > 0)] = np.nan
        for patch in patches:
            is_known[patch.rows] = False
        parts: list[tuple[Rows | slice, Series | Mesh]] = list(patches)
        if quick and full:
            is_quick = is_known & (abs(quick(self.theta, self.steps, ends)[0] - values) < QUICK_TOLERANCE)
            # Taking the few others too keeps a path whole, and they are overwritten.
            first = slice(None) if is_quick.mean() > 0.5 else np.flatnonzero(is_quick)
            parts = [(first, quick), (np.flatnonzero(is_known & ~is_quick), full), *parts]

        @np.errstate(all="ignore")
        @one_blas_thread()
        def nearby(theta: Array) -> Array:
            result = values.copy()
            for rows, method in parts:
                if not len(steps := self.steps.take(rows)):
                    continue
                if isinstance(method, Mesh):
                    laws = Laws(model, theta, method.following(model, theta, steps.times[0]), steps)
                    result[rows] = laws.logpdf(ends[rows])
                else:
                    result[rows] = method(theta, steps, ends[rows])[0]
            return np.where(np.isfinite(values), result, values)

        return Density(values, errors, nearby)

    @one_blas_thread()
    def scores(self, ends: Array) -> Array:
        """The normal quantiles of the distribution function, or NaN where the budget gives out."""
        values, errors = np.full(len(ends), np.nan), np.full(len(ends), np.inf)
        for space, rows in self._spaces():
            is_below, is_above = ends[rows] < space[0], ends[rows] >= space[1]
            values[rows[is_below]], values[rows[is_above]] = -np.inf, np.inf
            self._refine(Laws.scores, space, rows[~(is_below | is_above)], ends, values, errors, 20 * TOLERANCE)
        return values

    @one_blas_thread()
    def quantiles(self) -> Quantiles:
        """NaN for the steps at which the budget gives out."""
        from scipy.special import ndtri

        tables: dict[int, tuple[Array, Array]] = {}
        for space, rows in self._spaces():
            for patch in self._patches(space, rows, None, TABLE_LEVEL):
                states, scores = self._laws(patch).table(TABLE_POINTS)
                tables |= {row: (own, states) for row, own in zip(patch.rows.tolist(), scores, strict=True)}

        def inverse(probabilities: Array) -> Array:
            wanted, result = ndtri(probabilities), np.full((len(probabilities), len(self.steps), 1), np.nan)
            for row, (scores, states) in tables.items():
                result[:, row, 0] = np.interp(wanted, np.maximum.accumulate(scores), states)
            return result

        return inverse

    def _spaces(self) -> Iterator[tuple[Space, Rows]]:
        """Each interval of the state space that holds starts, with their steps. A start may be on its boundary."""
        starts, left = self.steps.states[:, 0], np.arange(len(self.steps))
        while len(left):
            start, time = starts[left[0]], self.steps.times[left[0]]
            push = np.sign(np.nan_to_num(generator(self.model).evaluate([start], [time], self.theta)[0]))
            lower, upper = state_space(self.model, self.theta, start, time)
            if lower == upper:
                lower, upper = state_space(self.model, self.theta, start + push * 1e-9 * (abs(start) or 1), time)
            if not lower <= start <= upper or lower == upper:
                return
            is_inside = ((lower < starts[left]) & (starts[left] < upper)) | (starts[left] == start)
            yield (lower, upper), left[is_inside]
            left = left[~is_inside]

    def _moves(self, space: Space, rows: Rows) -> bool:
        if not generator(self.model).depends_on_time:
            return False
        start, later = self.steps.states[rows[0], 0], (self.steps.times + self.steps.lengths)[rows].max()
        return start not in space and not np.allclose(state_space(self.model, self.theta, start, later), space, atol=0)

    def _error_outside(self, space: Space, rows: Rows, ends: Array) -> Array:
        """There is no density beyond a boundary, unless the drift carries paths over a zero of the diffusion."""
        evaluate, times, boundary = generator(self.model).evaluate, [self.steps.times[rows]], ends.clip(*space)
        is_carried = evaluate([boundary], times, self.theta)[0] * (ends - boundary) > 0
        return np.where(is_carried & np.isfinite(evaluate([ends], times, self.theta)).all(axis=0), np.inf, 0)

    def _chance_of_touching(self, space: Space, rows: Rows, ends: Array) -> Array:
        """Roughly, that of a bridge and the nearest boundary or kink; or zero if it is negligible."""
        steps, chances = self.steps.take(rows), np.zeros(len(rows))
        if not len(rows):
            return chances
        points = np.array([steps.states[:, 0], ends])
        variances = generator(self.model).evaluate([points], [steps.times], self.theta)[1] * steps.lengths
        reach = 4 * np.sqrt(variances)
        probes = np.linspace(max((points - reach).min(), space[0]), min((points + reach).max(), space[1]), 1000)
        for place in filter(np.isfinite, [*space, *joints(self.model, self.theta, probes, steps.times[0])]):
            exponent = np.nan_to_num(2 * (points - place).prod(axis=0) / np.sqrt(variances.prod(axis=0)))
            chances += np.where(exponent < CLEARANCE, np.exp(-exponent.clip(min=0)) + TOLERANCE, 0)
        return chances

    def _refine(
        self,
        read: Callable[[Laws, Array], Array],
        space: Space,
        rows: Rows,
        ends: Array,
        values: Array,
        errors: Array,
        tolerance: float = TOLERANCE,
    ) -> list[Patch]:
        """Improve `values` and `errors` on ever finer meshes, the worst first. Returns the patches that gave them."""
        used: list[Patch] = []
        source = np.full(len(ends), -1)
        for patch in self._patches(space, rows[np.argsort(-errors[rows], kind="stable")], ends, 0):
            rows = patch.rows
            coarse = read(self._laws(patch), ends[rows])
            for level in range(1, LEVELS):
                if self.budget < 0 or not (mesh := self._mesh(space, rows, ends, level)):
                    break
                fine = read(self._laws(Patch(rows, mesh)), ends[rows])
                change = np.nan_to_num(abs(fine - coarse), nan=np.inf)
                is_better = change < errors[rows]
                better = rows[is_better]
                values[better], errors[better], source[better] = coarse[is_better], change[is_better], len(used)
                used.append(patch)
                if not (is_open := change > tolerance).any():
                    break
                patch, coarse, rows = Patch(rows, mesh), fine[is_open], rows[is_open]
        kept = [Patch(patch.rows[source[patch.rows] == i], patch.mesh) for i, patch in enumerate(used)]
        return [patch for patch in kept if len(patch.rows)]

    def _patches(self, space: Space, rows: Rows, ends: Array | None, level: int) -> Iterator[Patch]:
        """Each is the first of the steps that are left, with as many like it as a small mesh can serve."""
        starts, times, lengths = self.steps.states[:, 0], self.steps.times, self.steps.lengths
        octaves = np.floor(np.log(lengths / lengths.min()) / np.log(SHARED_RATIO))
        kinds = times + 1j * lengths if generator(self.model).depends_on_time else octaves
        while len(rows) and self.budget > 0:
            alike = rows[kinds[rows] == kinds[rows[0]]]
            distances = sum(abs(points[alike] - points[rows[0]]) for points in (starts, ends) if points is not None)
            alike = alike[np.argsort(distances, kind="stable")][:SHARED_STEPS]
            own = self._mesh(space, alike[:1], ends, level) if len(alike) > 1 else None
            mesh = self._mesh(space, alike, ends, level)
            while len(alike) > 1 and not (mesh and own and len(mesh.edges) <= len(own.edges) / 2 + SHARED_ELEMENTS):
                alike = alike[: len(alike) // 2 if own else 1]
                mesh = self._mesh(space, alike, ends, level)
            if mesh:
                yield Patch(alike, mesh)
            rows = rows[~np.isin(rows, alike)]

    def _mesh(self, space: Space, rows: Rows, ends: Array | None, level: int) -> Mesh | None:
        self.budget -= 1e6
        return mesh_for(
            self.model, self.theta, space, self.steps.take(rows), ends if ends is None else ends[rows], level
        )

    def _laws(self, patch: Patch) -> Laws:
        self.budget -= work(self.model, patch.mesh)
        return Laws(self.model, self.theta, patch.mesh, self.steps.take(patch.rows))
