"""Inputs of a simulation: how the state decays over a step, and between the jumps within one."""

import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.graph import ZERO, Term, as_term
from pyuima.families.companion.matrices import exponential
from pyuima.families.jumps.arrivals import busiest_step, poisson_jumps
from pyuima.simulation.job import Batch
from pyuima.simulation.step import Input, JumpList, Jumps, symbols

#: From a batch to its companion matrices, as an array (path, d, d).
Slopes = Callable[[Batch], Array]


def dot(weights: Sequence[sympy.Expr], vector: Sequence[Term]) -> Term:
    return sum((entry * weight for weight, entry in zip(weights, vector, strict=False)), ZERO)


def decay_symbols(order: int) -> tuple[sympy.Symbol, ...]:
    """The entries of the matrix exponential, row by row."""
    return symbols("decay", order * order)


def decayed(state: Sequence[Term]) -> list[Term]:
    entries, order = decay_symbols(len(state)), len(state)
    return [dot(entries[first : first + order], state) for first in range(0, len(entries), order)]


def by_length(names: Sequence[sympy.Symbol], values: Callable[[Batch, Array], Array]) -> Input:
    """An input whose `values`, (step, path, ...), depend on a step only through its length, (step, path, 1, 1)."""

    def source(batch: Batch) -> Iterator[Array]:
        for steps in map(batch.steps, batch.windows):
            _, distinct, rows = np.unique(steps[:, 0], return_index=True, return_inverse=True)
            found = values(batch, steps[distinct, :, None, None])
            yield np.moveaxis(found.reshape(*found.shape[:2], -1), -1, 0).take(rows, axis=1)

    return Input("stepwise", names, source)


def decay_over_steps(order: int, slopes: Slopes) -> Input:
    return by_length(decay_symbols(order), lambda batch, lengths: exponential(slopes(batch) * lengths))


def timed_jumps(next_state: Sequence[Term | sympy.Expr], order: int, slopes: Slopes) -> Jumps:
    """Poisson jumps at their own times, each with the decay since the last. One of size 0 ends every step."""
    source = functools.partial(_timed_jumps, slopes)
    return Jumps([*map(as_term, next_state)], source, lambda batch: 1 + busiest_step(batch), decay_symbols(order))


def _timed_jumps(slopes: Slopes, batch: Batch) -> Iterator[JumpList]:
    matrices, width = slopes(batch), batch.width
    for window, (first, owners, sizes) in zip(batch.windows, poisson_jumps(batch), strict=True):
        steps = np.broadcast_to(batch.steps(window), (len(first) - 1, width)).ravel()
        cells = np.append(np.repeat(np.arange(len(first) - 1), np.diff(first)) * width + owners, np.arange(len(steps)))
        shares = np.append(batch.rng.random(len(owners)), np.ones(len(steps)))
        order = np.lexsort([shares, cells])
        cells, shares, sizes = cells[order], shares[order], np.append(sizes, np.zeros(len(steps)))[order]
        gaps = (shares - np.roll(shares, 1) % 1) * steps[cells]
        decays = exponential(matrices[cells % len(matrices)] * gaps[:, None, None]).reshape(len(cells), -1)
        yield first + width * np.arange(len(first)), cells % width, np.column_stack([sizes, decays])
