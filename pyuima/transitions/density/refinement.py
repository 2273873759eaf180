"""Steps are solved in patches, on ever finer meshes, and a ledger keeps the best value for each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from pyuima.arrays import Array
from pyuima.model.covariates import calls_in
from pyuima.model.model import Model
from pyuima.transitions.density.elements import work
from pyuima.transitions.density.halving import Method
from pyuima.transitions.density.mesh import Mesh, mesh_for, varies
from pyuima.transitions.density.short_steps import Series
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.state_space import StateSpace, state_space
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.transition import ACCURACY, USELESS_ERROR

#: A mesh's result stands if the next level changes it by less than this.
TOLERANCE = ACCURACY / 2
LEVELS, SUM_ERROR = 7, 0.02
#: The first mesh serves for differences where it is off by less than this, as its errors have no common sign.
CLOSE_ENOUGH = 1e-3
#: Steps share a mesh while it has so few elements, they are so few, and their lengths are within this ratio.
SHARED_ELEMENTS, SHARED_STEPS, SHARED_RATIO = 16, 50_000, 4.0

Rows = np.ndarray
#: From a mesh, parameters, steps and their ends to a value for each step.
Reader = Callable[[Mesh, Array, Steps, Array], Array]


class Ledger:
    def __init__(self, steps: Steps, ends: Array) -> None:
        self.steps, self.ends = steps, ends
        self.values, self.errors = np.full(len(ends), np.nan), np.full(len(ends), np.inf)
        self._methods: list[Method] = []
        self._sources, self._offsets = np.full(len(ends), -1), np.zeros(len(ends))

    def enter(self, rows: Rows, values: Array | float, errors: Array | float, method: Method | None = None) -> None:
        """A value without a method is the same for all parameters."""
        self.values[rows], self.errors[rows] = values, errors
        self.assign(rows, method)

    def assign(self, rows: Rows, method: Method | None, offsets: Array | float = 0.0) -> None:
        """`offsets` are what the values have beyond the method's own."""
        self._sources[rows], self._offsets[rows] = len(self._methods) if method else -1, offsets
        self._methods += [method] if method else []

    def compare(self, rows: Rows, method: Method, values: Array, errors: Array) -> None:
        """Enter the values that are better than those so far."""
        is_better = errors < self.errors[rows]
        self.enter(rows[is_better], values[is_better], errors[is_better], method)

    def repeater(self) -> Callable[[Array], Array]:
        """From parameters to the values by the same methods."""
        parts: list[tuple[Rows | slice, Method]] = []
        for source, method in enumerate(self._methods):
            if len(rows := np.flatnonzero(self._sources == source)):
                # A path is quicker taken whole. The few steps that have another method are then overwritten.
                is_whole = len(rows) > 0.6 * len(self.ends) and isinstance(method, Series)
                parts = [(slice(None), method), *parts] if is_whole else [*parts, (rows, method)]
        jobs = [(rows, method, self.steps.take(rows), self.ends[rows]) for rows, method in parts]

        @np.errstate(all="ignore")
        def repeated(theta: Array) -> Array:
            result = self.values.copy()
            for rows, method, steps, ends in jobs:
                result[rows] = method(theta, steps, ends)[0]
            return np.where(self._sources < 0, self.values, result + self._offsets)

        return repeated


@dataclass
class Refiner:
    """For one vector of parameters. It gives up on steps once it has spent `budget`, in the unit of `work`."""

    model: Model
    theta: Array
    steps: Steps
    budget: float
    #: Whether one step that it cannot solve makes the others useless, so that it gives up on them too.
    needs_all: bool

    def mesh(self, space: StateSpace, steps: Steps, ends: Array | None, level: int) -> Mesh | None:
        return mesh_for(self.model, self.theta, space, steps, ends, level)

    def work(self, mesh: Mesh, steps: Steps) -> float:
        return work(mesh, steps)

    def places(self, ends: Array | None) -> list[Array]:
        """Those in which steps must be close to share a mesh."""
        return [self.steps.states[:, 0]] + ([] if ends is None else [ends])

    def change(self, rows: Rows, coarse: Array, fine: Array) -> Array:
        """The error of the coarser of two values."""
        return abs(fine - coarse)

    @cached_property
    def varies(self) -> bool:
        return varies(self.model, self.steps)

    def spaces(self) -> Iterator[tuple[StateSpace, Rows]]:
        """Each interval of the state space that holds starts, with their steps. A start may be on its boundary."""
        starts, left = self.steps.states[:, 0], np.arange(len(self.steps))
        while len(left):
            start, time = starts[left[0]], self.steps.times[left[0]]
            push = np.sign(np.nan_to_num(generator(self.model).evaluate([start], [time], self.theta)[0]))
            lower, upper = space = state_space(self.model, self.theta, start, time)
            if lower == upper:
                lower, upper = space = state_space(
                    self.model, self.theta, start + push * 1e-9 * (abs(start) or 1), time
                )
            if not lower <= start <= upper or lower == upper:
                return
            is_inside = ((lower < starts[left]) & (starts[left] < upper)) | (starts[left] == start)
            yield space, left[is_inside]
            left = left[~is_inside]

    def refine(self, ledger: Ledger, read: Reader, space: StateSpace, rows: Rows, tolerance: float = TOLERANCE) -> None:
        """On ever finer meshes, each checked by the next. The worst steps come first."""
        worst_first = rows[np.argsort(-ledger.errors[rows], kind="stable")]
        for rows, mesh in self.patches(space, worst_first, ledger.ends, 0):
            if mesh:
                self._descend(ledger, read, space, rows, mesh, tolerance)
            if self.needs_all and (ledger.errors[rows] > USELESS_ERROR).any():
                return

    def patches(
        self, space: StateSpace, rows: Rows, ends: Array | None, level: int
    ) -> Iterator[tuple[Rows, Mesh | None]]:
        """Each is the first of the steps that are left, with as many like it as a small mesh can serve."""
        while len(rows) and self.budget > 0:
            alike = rows[self._kinds[rows] == self._kinds[rows[0]]]
            distances = sum(abs(points[alike] - points[rows[0]]) for points in self.places(ends))
            alike = alike[np.argsort(distances, kind="stable")][:SHARED_STEPS]
            own = self._mesh(space, alike[:1], ends, level) if len(alike) > 1 else None
            mesh = self._mesh(space, alike, ends, level)
            while len(alike) > 1 and not (mesh and own and len(mesh.edges) <= len(own.edges) / 2 + SHARED_ELEMENTS):
                alike = alike[: len(alike) // 2 if own else 1]
                mesh = self._mesh(space, alike, ends, level)
            yield alike, mesh
            rows = rows[~np.isin(rows, alike)]

    def _descend(
        self, ledger: Ledger, read: Reader, space: StateSpace, rows: Rows, mesh: Mesh, tolerance: float
    ) -> None:
        first = coarse = read(mesh, self.theta, self.paid(rows, mesh), ledger.ends[rows])
        method = cheapest = partial(self._again, read, mesh)
        left = rows
        for level in range(1, LEVELS):
            if self.budget < 0 or not (finer := self._mesh(space, left, ledger.ends, level)):
                break
            fine = read(finer, self.theta, self.paid(left, finer), ledger.ends[left])
            ledger.compare(left, method, coarse, self.change(left, coarse, fine) + mesh.doubt)
            # A likelihood needs only the sum, which bears a few steps that are less accurate.
            is_sum_known = self.needs_all and ledger.errors[rows].mean() < min(tolerance, SUM_ERROR / len(self.steps))
            if is_sum_known or not (is_open := ledger.errors[left] > tolerance + 2 * mesh.doubt).any():
                break
            mesh, method, coarse, left = finer, partial(self._again, read, finer), fine[is_open], left[is_open]
        is_close = self.change(rows, first, ledger.values[rows]) < CLOSE_ENOUGH
        ledger.assign(rows[is_close], cheapest, (ledger.values[rows] - first)[is_close])

    def paid(self, rows: Rows, mesh: Mesh) -> Steps:
        """These steps, once the work of solving them on the mesh is taken from the budget."""
        self.budget -= self.work(mesh, steps := self.steps.take(rows))
        return steps

    def _again(self, read: Reader, mesh: Mesh, theta: Array, steps: Steps, ends: Array) -> Array:
        return read(mesh.following(self.model, theta, steps.times[0]), theta, steps, ends)[None]

    def _mesh(self, space: StateSpace, rows: Rows, ends: Array | None, level: int) -> Mesh | None:
        self.budget -= 1e6
        return self.mesh(space, self.steps.take(rows), ends if ends is None else ends[rows], level)

    @cached_property
    def _kinds(self) -> np.ndarray:
        """Equal for steps that can share a generator and a mesh."""
        times, lengths = self.steps.times, self.steps.lengths
        if self.varies:
            return times + 1j * lengths
        kinds = np.floor(np.log(lengths / lengths.min()) / np.log(SHARED_RATIO))
        for covariate in calls_in(self.model):
            kinds = np.unique(kinds + 1j * covariate.evaluate(times), return_inverse=True)[1]
        return kinds
