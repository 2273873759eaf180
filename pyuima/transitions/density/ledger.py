"""The best value so far for each step, and the method that gave it."""

from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.numerics.threads import one_blas_thread
from pyuima.transitions.density.halving import Method
from pyuima.transitions.density.short_steps import Series
from pyuima.transitions.moments.steps import Steps

Rows = np.ndarray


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
        @one_blas_thread()
        def repeated(theta: Array) -> Array:
            result = self.values.copy()
            for rows, method, steps, ends in jobs:
                result[rows] = method(theta, steps, ends)[0]
            return np.where(self._sources < 0, self.values, result + self._offsets)

        return repeated
