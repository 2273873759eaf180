"""The pseudo-likelihood: each return is taken as normal, with the variance that the filtered state implies."""

import copy
import functools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.codegen.lanes import LANES, as_lanes, form_for, lane_array
from pyuima.errors import InputError
from pyuima.estimation.contrasts.contrast import Contrast
from pyuima.estimation.contrasts.increments import Increments
from pyuima.families.cogarch.coefficients import Coefficients, Layout
from pyuima.families.companion.matrices import companion
from pyuima.families.hidden.innovations import InnovationContrast
from pyuima.families.hidden.linear.kalman import BLOCK
from pyuima.families.hidden.linear.recursion import (
    SERIES,
    STEP,
    Axes,
    copy_block,
    expand_series,
    step_transition,
    workspace_for,
)
from pyuima.numerics.blocks import slices

#: The rows of the array that holds a filter's numbers. Each has an entry for each component of Y.
STATE, DECAYED, WEIGHTS, LEVEL, MEAN_VARIANCE, START = range(6)


@functools.partial(kernel, _nrt=False)
def filter_variances(
    axes: Axes,
    rows: tuple[Array, Array, NDArray[np.bool_]],
    systems: Array,
    longest: float,
    bits: int,
    workspaces: tuple[Array, Array],
    numbers: Array,
    variances: Array,
) -> None:
    """Go on from the state in `numbers` through more steps and squared returns, and fill `variances`, (lane, row).

    `systems` are two blocks of the linear filter: [B, 0, 0], whose transition has exp(B h), and [C', a, 0], whose
    transition shifts by the weights of Y in the variance of a return.
    """
    steps, squares, restarts = rows
    blocks, own, q = as_lanes(systems), as_lanes(numbers), len(axes)
    decay, mean = as_lanes(workspaces[0]), as_lanes(workspaces[1])
    copy_block(axes, blocks[0], longest, decay[SERIES])
    copy_block(axes, blocks[1], longest, mean[SERIES])
    decay_short, mean_short = expand_series(axes, decay[SERIES:]), expand_series(axes, mean[SERIES:])
    length, decay_rungs, mean_rungs = math.nan, 0, 0
    for row in range(len(steps)):
        if steps[row] != length:
            length = steps[row]
            decay_rungs = step_transition(axes, decay, length / longest, decay_short, bits, decay_rungs)
            mean_rungs = step_transition(axes, mean, length / longest, mean_short, bits, mean_rungs)
        if restarts[row]:
            for i in range(q):
                own[STATE, i] = own[START, i]
        variance = own[MEAN_VARIANCE, 0] * length - mean[STEP, 0, q] * own[START, 0]
        before = after = own[LEVEL, 0]
        for i in range(q):
            total = own[STATE, i]
            for j in range(q):
                total = total + decay[STEP, i, j] * own[STATE, j]
            own[DECAYED, i] = total
            variance = variance + mean[STEP, i, q] * own[STATE, i]
            before, after = before + own[WEIGHTS, i] * own[STATE, i], after + own[WEIGHTS, i] * total
        for i in range(q - 1):
            own[STATE, i] = own[DECAYED, i]
        own[STATE, q - 1] = own[DECAYED, q - 1] + after * squares[row] / before
        for lane in range(len(variances)):
            variances[lane, row] = variance[lane]


class VarianceFilter:
    """The filter at several parameter vectors, from the mean of Y. It gives NaN for those that have no mean."""

    def __init__(self, coefficients: Coefficients, longest: float, bits: int) -> None:
        (self.count, q), self.settings = coefficients.weights.shape, (longest, bits)
        self.axes, groups = tuple(range(q)), -(-self.count // LANES)
        systems, numbers = np.zeros((self.count, 2, q, 2 * q + 1)), np.empty((self.count, 6, q))
        systems[:, 0, :, :q], systems[:, 1, :, :q] = (
            companion(coefficients.polynomial),
            companion(coefficients.feedback()).mT,
        )
        systems[:, 1, :, q] = numbers[:, WEIGHTS] = coefficients.weights
        numbers[:, STATE] = numbers[:, START] = coefficients.mean_state()
        numbers[:, LEVEL, 0], numbers[:, MEAN_VARIANCE, 0] = coefficients.level, coefficients.means()[0]
        numbers[~coefficients.has_mean()] = np.nan
        members = np.arange(groups * LANES).clip(max=self.count - 1).reshape(groups, LANES)
        self.systems, self.numbers = lane_array(groups, 2, q, 2 * q + 1), lane_array(groups, 6, q)
        self.systems[...] = systems[members].transpose(0, 2, 3, 4, 1)
        self.numbers[...] = numbers[members].transpose(0, 2, 3, 1)
        self.workspaces = workspace_for(self.axes, bits), workspace_for(self.axes, bits)

    @property
    def states(self) -> Array:
        """Y after the rows so far, as an array (parameter vector, component)."""
        return self.numbers[:, STATE].mT.reshape(-1, len(self.axes))[: self.count]

    def run(self, steps: Array, returns: Array, restarts: NDArray[np.bool_]) -> Iterator[tuple[slice, Array]]:
        """Some rows at a time, with their variances, (parameter vector, row). A subject's first step `restarts`."""
        q, bits = len(self.axes), self.settings[1]
        recursion = form_for(filter_variances, q, len(steps) * len(self.systems) * q * q * bits)
        for rows in slices(len(steps), BLOCK):
            table = steps[rows], returns[rows] ** 2, restarts[rows]
            variances = np.empty((self.count, len(table[0])))
            for group, (systems, numbers) in enumerate(zip(self.systems, self.numbers, strict=True)):
                own = variances[group * LANES : (group + 1) * LANES]
                recursion(self.axes, table, systems, *self.settings, self.workspaces, numbers, own)
            yield rows, variances


class PseudoLikelihood(InnovationContrast):
    def __init__(self, layout: Layout, parameters: int, increments: Increments) -> None:
        super().__init__(parameters)
        self.layout, self.returns, self.steps = layout, increments.changes[0], np.full(increments.n, increments.steps)
        self.restarts = np.diff(increments.owners, prepend=0) > 0
        self.settings = float(np.max(increments.steps)), 1 if increments.regular else 6

    def filter(self, thetas: Array, longest: float = 0.0) -> VarianceFilter:
        """`longest` is that of any further steps that it is to take."""
        return VarianceFilter(self.layout(thetas), max(self.settings[0], longest), self.settings[1])

    def _innovations(self, thetas: Array) -> Iterator[tuple[Array, Array]]:
        for rows, variances in self.filter(thetas).run(self.steps, self.returns, self.restarts):
            yield self.returns[None, rows].repeat(len(thetas), axis=0), variances

    def sample(self, size: int) -> Contrast:
        if len(self.steps) < 4 * size:
            return self
        part = copy.copy(self)
        part.steps, part.returns, part._last_curvature = self.steps[:size], self.returns[:size], None
        return part

    def refusal(self, theta: Array) -> Exception:
        try:
            self.layout(theta[None]).require_sound(self.layout.info)
        except InputError as error:
            return error
        return super().refusal(theta)
