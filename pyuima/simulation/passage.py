"""First passages of stored paths, which between two stored times are taken for Brownian bridges."""

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.model.model import Model
from pyuima.rlang.normal_quantile import normal_quantile
from pyuima.transitions.moments.generator import formula_function

#: The most values that are worked on at once.
BLOCK = 2**18
#: Odd numbers, whose products with the bits of a state are as good as independent uniform draws.
MIXERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], dtype=np.uint64)


@np.errstate(all="ignore")
def passage_times(
    model: Model, theta: Array, times: Array, states: Array, names: list[str], equation: int, level: float
) -> Array:
    """For `states` (time, equation, path), when each path first reaches the level; NaN if it never does.

    A bridge with the variance v, between ends at the distances a and b on one side of the level, touches it with the
    probability exp(-2 a b / v). Each half of it has the diffusion of the point midway between its end and the level.
    """
    # Fractional noise has no such bridge, and neither has a series that is not one of the model's states.
    count = model.equation_number
    is_bridged = not model.kind.has_memory(model) and equation < count and names[:count] == model.state_variable
    variables, variance = (model.states, model.covariance[equation, equation]) if is_bridged else ((), sympy.S.Zero)
    variance_at = formula_function(variables, model.time, model.symbols, (variance,))
    sides = np.sign(level - states[0, equation])
    passages, waiting, first = np.where(sides == 0, times[0], np.nan), np.flatnonzero(sides), 0
    while len(waiting) and first < len(times) - 1:
        rows = slice(first, first + BLOCK // len(waiting) + 2)
        block, own_times = states[rows][..., waiting].swapaxes(0, 1), times[rows]
        values, lengths = block[equation].copy(), np.diff(own_times)
        gaps, block[equation] = (level - values) * sides[waiting], (level + values) / 2
        distances = gaps / np.sqrt(variance_at(block[: len(variables)], [own_times[:, None]], theta)[0])
        chances = np.exp(-2 * distances[:-1] * distances[1:] / lengths[:, None])
        touches = (gaps[1:] <= 0) | (_uniform(values[1:], 0) < chances)
        (paths,) = np.nonzero(touches.any(axis=0))
        step = touches.argmax(axis=0)[paths]
        before, after = distances[step, paths], distances[step + 1, paths]
        ratio = np.abs(np.where(np.isfinite(before + after), after / before, gaps[step + 1, paths] / gaps[step, paths]))
        shares = _hitting_shares(ratio, before**2 / lengths[step], values[step + 1, paths])
        passages[waiting[paths]] = np.minimum(own_times[step] + lengths[step] * shares, own_times[step + 1])
        waiting, first = np.delete(waiting, paths), rows.stop - 1
    return passages


def _hitting_shares(ratio: Array, shape: Array, ends: Array) -> Array:
    """The share s of its step at which a bridge first hits: s / (1 - s) is inverse Gaussian with the mean 1 / ratio.

    It is drawn by the method of Michael, Schucany and Haas.
    """
    half = np.nan_to_num(normal_quantile(_uniform(ends, 1)) ** 2 / (2 * shape))
    inverse = ratio + half + np.sqrt(half**2 + 2 * half * ratio)
    inverse = np.where(_uniform(ends, 2) * (inverse + ratio) <= inverse, inverse, ratio**2 / inverse)
    return np.nan_to_num(1 / (1 + inverse), nan=1.0)


def _uniform(values: Array, which: int) -> Array:
    """Draws that belong to a path itself, so that every level, call and slice of an ensemble sees the same bridges."""
    bits = np.ascontiguousarray(values).view(np.uint64) * MIXERS[which]
    return (((bits ^ (bits >> np.uint64(31))) * MIXERS[which - 1] >> np.uint64(12)) + 0.5) / 2.0**52
