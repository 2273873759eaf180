"""The part of a step's law that has jumps in it, from the generator with its jump operator on spectral elements.

The part without a jump is the diffusion's own law, which is sharp. The rest is the difference of two exponentials on
one mesh, with the jumps and without. The sharp part's error cancels there, so the mesh need resolve only the rest.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from pyuima.arrays import Array
from pyuima.families.jumps.mesh import jump_mesh
from pyuima.families.jumps.moves import expected_jumps, intensity, jump_sizes, law_at, move_function, rate_varies
from pyuima.families.jumps.sizes import RULE, Sizes, sizes_of
from pyuima.model.model import Model
from pyuima.transitions.density.elements import DEGREE, Laws, element, normal_scores
from pyuima.transitions.density.mesh import DEPTH, Mesh, Survey
from pyuima.transitions.density.refinement import Ledger, Refiner, Rows
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.state_space import StateSpace
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.transition import ACCURACY, Density

#: A density is not refined for its own sake where, times the length of the move, it is below this.
FLOOR = 1e-12


class Table(NamedTuple):
    """The law of some steps' ends, given that they hold a jump: that of `shifts` + `scales` times one variable."""

    rows: Rows
    values: Array
    #: The normal quantiles of that variable's distribution function at its `values`.
    scores: Array
    #: The share of the diffusion's law in the whole, of which this is the rest.
    none: float
    shifts: Array | float = 0.0
    scales: Array | float = 1.0


def chance_of_none(model: Model, theta: Array, steps: Steps, ends: Array | None = None) -> Array:
    """The share of the diffusion's law that is taken out. It need be only near the chance of no jump given both ends.

    Without `ends` it must be that chance, so nothing is taken out if the intensity varies.
    """
    if ends is None and any(rate_varies(model)):
        return np.zeros(len(steps))
    both = steps.states.T, steps.states.T if ends is None else ends[None]
    return np.exp(-sum(expected_jumps(model, theta, own, steps.times, steps.lengths) for own in both) / 2)


@dataclass
class JumpSolver(Refiner):
    #: The density of each step's end without a jump. With None, the mesh resolves that too, and gives the whole.
    quiet: Array | None = None
    #: That, with a floor: what the error of the rest is measured against, beside the rest itself.
    _least: Array = field(init=False)

    @np.errstate(all="ignore")
    def density(self, ends: Array) -> Density:
        """The density of the rest, not its logarithm. Its errors are shares of the whole density."""
        ledger, quiet = Ledger(self.steps, ends), 0 if self.quiet is None else self.quiet
        spreads = np.sqrt(generator(self.model).evaluate(self.steps.states.T, [self.steps.times], self.theta)[1])
        self._least = quiet + FLOOR / (abs(ends - self.steps.states[:, 0]) + spreads * np.sqrt(self.steps.lengths))
        for space, rows in self.spaces():
            is_inside, strays = (space[0] < ends[rows]) & (ends[rows] < space[1]), self._straying(space, rows)
            ledger.enter(rows[~is_inside & (strays == 0)], 0, 0)
            self.refine(ledger, self._pdf, space, rows[is_inside])
            ledger.errors[rows] += strays * self._expected(self.theta, self.steps.take(rows))
        values = ledger.values.clip(min=1e-300 * (ledger.errors > 0))
        errors = ledger.errors * np.where(ledger.errors > 0, (self._least + values) / (quiet + values), 1)
        return Density(values, errors, ledger.repeater())

    def tables(self) -> Iterator[Table]:
        """Without the steps at which the budget gives out."""
        for space, rows in self.spaces():
            if self._straying(space, rows).max() > ACCURACY:
                return
            for shared, mesh in self.patches(space, rows, None, 1):
                if not mesh:
                    return
                steps = self.paid(shared, mesh)
                states, tails = self._whole(mesh, self.theta, steps).table()
                none = chance_of_none(self.model, self.theta, steps)[:, None]
                scores = normal_scores(
                    (tails - none * Laws(self.model, self.theta, mesh, steps).table()[1]) / (1 - none)
                )
                yield from map(Table, shared[:, None], itertools.repeat(states), scores, none[:, 0])

    @cached_property
    def varies(self) -> bool:
        return super().varies or rate_varies(self.model)[1] or self.model.jump.has(self.model.time)

    def work(self, mesh: Mesh, steps: Steps) -> float:
        return (
            (1 + (self.quiet is not None)) / 1.5 * (1 + 2 * mesh.pieces) * super().work(replace(mesh, pieces=0), steps)
        )

    def change(self, rows: Rows, coarse: Array, fine: Array) -> Array:
        """Where the law of a jump is rough the errors fall slowly, so they count double."""
        return 2 * abs(fine - coarse) / (self._least[rows] + np.minimum(fine, coarse).clip(min=0))

    def places(self, ends: Array | None) -> list[Array]:
        """The rest is smooth at an end that is far from its start."""
        return super().places(None)

    def mesh(self, space: StateSpace, steps: Steps, ends: Array | None, level: int) -> Mesh | None:
        around = Survey(self.model, self.theta, space, steps, steps.states, level)
        jump, expected = partial(self._jumped, self.theta, steps.times[0]), self._expected(self.theta, steps).max()
        # Where the intensity varies, a little of the sharp part stays in the rest.
        is_split = not any(rate_varies(self.model)) and (ends is None or self.quiet is not None)
        mesh = jump_mesh(around, ends, jump, self._sizes, expected, is_split) if expected >= 0 else None
        return mesh and replace(mesh, pieces=around.pieces(2) if self.varies else 0)

    @cached_property
    def _sizes(self) -> Sizes:
        return sizes_of(law_at(self.model, self.theta))

    def _jumped(self, theta: Array, time: Array | float, states: Array, sizes: Array) -> tuple[Array, Array]:
        moves, slopes = move_function(self.model)([states], [time], [sizes], theta)
        return states + moves, abs(slopes)

    def _straying(self, space: StateSpace, rows: Rows) -> Array:
        """Roughly, the chance of a jump into another interval of the state space, where no mesh follows the path."""
        steps, edges = self.steps.take(rows), self._sizes.edges
        landings = self._jumped(self.theta, steps.times[:, None], steps.states, edges)[0]
        drift, variance = generator(self.model).evaluate([landings], [steps.times[:, None]], self.theta)
        is_astray = ((landings < space[0]) | (landings > space[1])) & np.isfinite(drift) & (variance > 0)
        return (is_astray[:, 1:] | is_astray[:, :-1]) @ self._sizes.masses * self._expected(self.theta, steps)

    def _expected(self, theta: Array, steps: Steps) -> Array:
        return expected_jumps(self.model, theta, steps.states.T, steps.times, steps.lengths)

    def _whole(self, mesh: Mesh, theta: Array, steps: Steps) -> Laws:
        return Laws(self.model, theta, mesh, steps, partial(self._rates, mesh, theta))

    def _pdf(self, mesh: Mesh, theta: Array, steps: Steps, ends: Array) -> Array:
        still = 0 if self.quiet is None else Laws(self.model, theta, mesh, steps).pdf(ends)
        return self._whole(mesh, theta, steps).pdf(ends) - chance_of_none(self.model, theta, steps, ends) * still

    def _rates(self, mesh: Mesh, theta: Array, points: Array, time: float) -> Array:
        """The intensity times the mean of each node's polynomial after a jump from each point.

        The integrals are cut at the elements' edges and at those of the law's panels. A jump beyond the mesh ends at
        its last node.
        """
        law, coordinate, edges = law_at(self.model, theta), mesh.coordinate, mesh.edges
        starts, size = coordinate.state(points)[0], DEGREE * (len(edges) - 1) + 2
        landings = self._jumped(theta, time, starts[:, None], self._sizes.following(law))[0]
        own = coordinate.of(landings).clip(edges[0] - DEPTH, edges[-1] + DEPTH)
        cuts = np.sort(np.hstack([own, edges.clip(own.min(axis=1)[:, None], own.max(axis=1)[:, None])]))
        rows, columns = np.nonzero(widths := np.diff(cuts))
        lefts, widths = cuts[rows, columns], widths[rows, columns]
        s = RULE.nodes_in(lefts, widths).T
        targets, slopes, _ = coordinate.state(s)
        origins = np.broadcast_to(starts[rows], s.shape).reshape(1, -1)
        (sizes,), stretch = jump_sizes(self.model, theta, origins, time, targets.reshape(1, -1) - origins)
        masses = np.nan_to_num(np.exp(law.log_density(sizes)) / stretch, posinf=0).reshape(s.shape)
        masses *= slopes * np.outer(RULE.weights, widths / 2)

        which = (edges.searchsorted(lefts + widths / 2) - 1).clip(0, len(edges) - 2)
        places = (2 * (s - edges[which]) / np.diff(edges)[which] - 1).clip(-1, 1)
        means = np.einsum("ij,ijk->jk", masses, legendre.legvander(places, DEGREE)) @ element().series
        cells = (rows * size + DEGREE * which)[:, None] + np.arange(DEGREE + 1)
        chances = np.bincount(cells.ravel(), means.ravel(), len(starts) * size).reshape(len(starts), -1)
        is_leaving = ((landings <= coordinate.space.lower) | (landings >= coordinate.space.upper)).any(axis=1)
        chances[:, -1] = is_leaving * (1 - chances.sum(axis=1))
        return np.nan_to_num(intensity(self.model, theta, starts[None, :, None], time)) * chances
