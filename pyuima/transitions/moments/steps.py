"""The steps over which moments are wanted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from pyuima.arrays import Array
from pyuima.numerics.blocks import cached_slices
from pyuima.observations.path import ObservedPath

#: The lengths that stand for all those within a factor of two.
OCTAVE_NODES = 12


class Octave(NamedTuple):
    """The steps at `rows`. A value at one's length is its column of `weights` times the values at `lengths`."""

    rows: np.ndarray | slice
    lengths: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class Steps:
    """n steps, each from a row of `states` (n x d) at one of `times`, and lasting one of `lengths`."""

    states: Array
    times: Array
    lengths: Array

    @classmethod
    def of(cls, states: Any, times: Any, lengths: Any) -> Steps:
        """Steps from states, times and lengths, of which each may be one for all. The last axis of `states` is d."""
        states = np.atleast_2d(np.asarray(states, dtype=float))
        (n,) = np.broadcast_shapes(states.shape[:1], np.shape(times), np.shape(lengths))
        times, lengths = (np.broadcast_to(np.asarray(values, dtype=float), n) for values in (times, lengths))
        return cls(np.broadcast_to(states, (n, states.shape[1])), times, lengths)

    @classmethod
    def between(cls, observations: ObservedPath, lag: int = 1) -> Steps:
        """The steps from each observation to the one `lag` rows later."""
        times, steps = observations.times, observations.steps
        if isinstance(steps, float) or lag == 1:
            return cls.of(observations.values[:-lag], times[:-lag], lag * steps)
        return cls.of(observations.values[:-lag], times[:-lag], times[lag:] - times[:-lag])

    @classmethod
    def joined(cls, parts: Sequence[Steps]) -> Steps:
        return cls(*map(np.concatenate, zip(*((part.states, part.times, part.lengths) for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.states)

    def take(self, rows: Any) -> Steps:
        return Steps(self.states[rows], self.times[rows], self.lengths[rows])

    @cached_property
    def longest(self) -> float:
        return float(self.lengths.max())

    @cached_property
    def centre(self) -> Array:
        """The origin for powers of the state: the point nearest zero within the states' range.

        Powers about zero cancel for a series at a high level, and powers about the mean for one that spans decades.
        """
        return np.clip(0.0, self.states.min(axis=0), self.states.max(axis=0))

    @cached_property
    def distinct_lengths(self) -> tuple[Array, np.ndarray]:
        """The different lengths, and which of them each step has."""
        if self.is_regular:
            return self.lengths[:1], np.zeros(len(self), np.intp)
        return np.unique(self.lengths, return_inverse=True)

    @cached_property
    def is_regular(self) -> bool:
        """Whether all the steps have one length."""
        return bool((self.lengths == self.lengths[:1]).all())

    @cached_property
    def octaves(self) -> list[Octave]:
        """Steps of many lengths, served by a few. That gives the moments of one equation to about 1e-9.

        Its modes decay and do not oscillate, so within a factor of two in the length they are low polynomials.
        """
        levels, found = np.log2(self.longest / self.lengths).astype(int), []
        for level in np.flatnonzero(np.bincount(levels)):
            rows = np.flatnonzero(levels == level) if levels.any() else slice(None)
            lengths, which = np.unique(self.lengths[rows], return_inverse=True)
            if len(lengths) <= OCTAVE_NODES:
                found.append(Octave(rows, lengths, np.eye(len(lengths))[:, which]))
                continue
            half, nodes = np.ptp(lengths) / 2, chebpts1(OCTAVE_NODES)
            series = chebvander((self.lengths[rows] - lengths[0]) / half - 1, OCTAVE_NODES - 1)
            weights = np.linalg.solve(chebvander(nodes, OCTAVE_NODES - 1).T, series.T).astype(float)
            found.append(Octave(rows, lengths[0] + half * (nodes + 1), weights))
        return found

    @cached_property
    def blocks(self) -> list[Steps]:
        return [self.take(rows) for rows in cached_slices(len(self), 8)]

    def sample(self, count: int) -> Steps:
        """About `count` steps for each state, which span its range, with the shortest and the longest."""
        if len(self) <= count:
            return self
        by_state = self.states.argsort(axis=0)[np.linspace(0, len(self) - 1, count).astype(int)]
        return self.take(np.append(by_state, [self.lengths.argmin(), self.lengths.argmax()]))
