"""The nodes of the grid: the trapezoid rule in a coordinate in which every factor of the filter is equally wide.

For a normal curve that rule's error is 2 exp(-2 pi^2 (sd / spacing)^2), so about one node to a standard deviation gives
seven digits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.transitions.moments.state_space import StateSpace
from pyuima.transitions.stationary import log_density_rises

#: The widest spacing in the logarithm of the distance from a boundary, and the probes from which nodes are placed.
LOG_SPACING, PROBES = 0.8, 1000
#: The places of the nodes are averaged over about this many of them.
BLUR = 1.5
FEWEST_NODES = 12
#: The stationary density is followed beyond each end over this many ever wider cells, each by this share.
TAIL_CELLS, TAIL_GROWTH = 160, 0.08
#: There is no stationary law if the last of those cells holds more than this.
LARGEST_END_SHARE = 1e-3


def crowding(space: StateSpace, w: Array, precision: Callable[[Array], Array]) -> Array:
    """The nodes to a unit of the space's coordinate w that resolve a curve of this precision in the state."""
    x = space.state(w)
    return np.sqrt(precision(x) / space.slopes(x)[0] ** 2 + space.has_end / LOG_SPACING**2)


class Pairs(NamedTuple):
    """Moves between nodes, in the order of their sources."""

    sources: NDArray[np.intp]
    targets: NDArray[np.intp]
    #: How far each goes beyond where the drift leads, in the coordinate in which the diffusion is 1.
    distances: Array


@dataclass(frozen=True, eq=False)
class Nodes:
    space: StateSpace
    w: Array
    #: The width of each node's cell in w.
    widths: Array

    @classmethod
    def across(
        cls, space: StateSpace, span: Array, precision: Callable[[Array], Array], spacing: float, most: float
    ) -> "Nodes | None":
        """None if that would take more than `most`, or the precision is undefined."""
        edges = np.linspace(span[0], span[1], PROBES + 1)
        counts = np.append(0, (crowding(space, (edges[1:] + edges[:-1]) / 2, precision) * np.diff(edges)).cumsum())
        if not 0 < counts[-1] / spacing < most:
            return None
        count, offsets = max(int(counts[-1] / spacing) + 2, FEWEST_NODES), np.linspace(-6, 6, 97)
        # The rule is only as good as the map is smooth, so that is blurred. Beyond the ends it goes on straight.
        places = (np.arange(count)[:, None] + BLUR * offsets) * counts[-1] / (count - 1)
        beyond, slopes = places - places.clip(0, counts[-1]), (np.diff(edges) / np.diff(counts))[[0, -1]]
        w = np.interp(places, counts, edges) + beyond * slopes[(beyond > 0).astype(int)]
        bell = np.exp(-(offsets**2) / 2)
        middles = w @ bell / bell.sum()
        return cls(space, middles, (w - middles[:, None]) @ (bell * offsets) / (BLUR * bell @ offsets**2))

    @cached_property
    def x(self) -> Array:
        return self.space.state(self.w)

    @cached_property
    def weights(self) -> Array:
        return self.widths / self.space.slopes(self.x)[0]

    def bands(self, starts: Array, motion: Array, length: float, reach: float) -> Pairs:
        """The pairs of one of `starts` and a node that a step reaches within so many standard deviations."""
        noise = np.sqrt(motion[1])
        paces = self.weights / noise
        distance = paces.cumsum() - paces / 2
        drift = motion[0] / noise - np.gradient(np.log(noise), distance) / 2
        shift = drift * length / (1 + length * abs(np.gradient(drift, distance)) / 2)
        lows, highs = (np.interp(starts, self.x, distance + side) for side in np.sort([0 * shift, shift], axis=0))
        first = distance.searchsorted(lows - reach * length**0.5).clip(1, len(self.x)) - 1
        counts = (distance.searchsorted(highs + reach * length**0.5) + 1).clip(max=len(self.x)) - first
        sources = np.arange(len(starts)).repeat(counts)
        targets = np.arange(len(sources)) + (first + counts - counts.cumsum())[sources]
        return Pairs(sources, targets, distance[targets] - distance[targets].clip(lows[sources], highs[sources]))

    def with_depths(self, masses: Array, ends: NDArray[np.bool_]) -> Array:
        """Masses (..., node), where the last node at these ends takes all beyond it, which falls off as a power."""
        for last, before in np.array([(0, 1), (-1, -2)])[ends]:
            ratio = np.nan_to_num(masses[..., last] / masses[..., before]).clip(0, 0.98)
            masses[..., last] /= 1 - ratio
        return masses

    def stationary(self, motion: Callable[[Array], Array]) -> Array:
        """The masses in proportion to exp(integral of 2 a / S) / S, or NaN if their sum over all states diverges."""
        cells = TAIL_GROWTH * np.arange(1, TAIL_CELLS + 1)
        left, right = (
            self.w[end] + side * self.widths[end] * np.sinh(cells) / TAIL_GROWTH for end, side in ((0, -1), (-1, 1))
        )
        w = np.concatenate([left[::-1], self.w, right])
        widths = np.concatenate([self.widths[0] * np.cosh(cells[::-1]), self.widths, self.widths[-1] * np.cosh(cells)])
        rises = log_density_rises(self.space.unfolded(motion, self.x[len(self.x) // 2]), w[:-1], w[1:], 4)
        # Summed outwards, so that the huge values far away cost no digits on the grid.
        exponent = np.concatenate([-rises[:TAIL_CELLS][::-1].cumsum()[::-1], [0], rises[TAIL_CELLS:].cumsum()])
        logs = exponent + np.log(widths)
        if not len(known := np.flatnonzero(np.isfinite(logs))):
            return np.nan * self.w
        masses = np.exp(np.where(np.isfinite(logs), logs, -np.inf) - logs[known].max())
        is_proper = masses[known[[0, -1]]].max() < LARGEST_END_SHARE * masses.sum()
        return masses[TAIL_CELLS:-TAIL_CELLS] / (masses.sum() if is_proper else np.nan)
