"""The filter's recursion on a grid, at `LANES` parameter vectors at once."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.codegen.lanes import LANES, as_lanes

Indices = NDArray[np.intp]

#: In a long gap, the law has become the stationary one once a step changes its shape by less than this.
SETTLED = 1e-7
#: A gap has no likelihood if the law has not settled after so many steps.
MOST_STEPS = 20_000

_inlined = functools.partial(kernel, _nrt=False, forceinline=True)


@_inlined
def _decay(y: Array) -> Array:
    """exp(-y) for y >= 0, by arithmetic alone, which lanes can do. It has seven digits up to y = 10."""
    y = y * (1 / 64)
    growth = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720))))))
    for _ in range(6):
        growth = growth * growth
    return 1 / growth


@_inlined
def _carry(
    edges: Indices, targets: Indices, table: Array, change: float, least: float, law: Array, moved: Array
) -> None:
    """One step, without the moves that would carry less than `least`.

    A pair's row of `table` is its chance. Beside an observed state it is the mean of `change`, the height and the half
    precision of a narrow and of a wide normal curve, and minus the logarithm of the chance.
    """
    for node in range(len(moved)):
        moved[node] = law[node] * 0.0
    for node in range(len(law)):
        mass = law[node]
        if mass[0] <= least:
            continue
        room = math.log(mass[0] / least)
        for pair in range(edges[node], edges[node + 1]):
            chance = table[pair, 0]
            if table.shape[1] > 1:
                square = (change - chance) * (change - chance)
                if square[0] * table[pair, 4][0] > room - table[pair, 5][0]:
                    continue
                chance = table[pair, 1] * _decay(square * table[pair, 2]) + table[pair, 3] * _decay(
                    square * table[pair, 4]
                )
            moved[targets[pair]] = moved[targets[pair]] + mass * chance


@functools.partial(kernel, _nrt=False)
def filter_nodes(
    pairs: tuple[Indices, Indices],
    rows: tuple[Indices, Array, Array],
    step_tables: Array,
    densities: Array,
    limits: tuple[float, float],
    workspace: Array,
    results: tuple[Array, Array, Array],
) -> None:
    """Go on from the law in the workspace through more rows.

    Args:
        pairs: Where each node's pairs begin, and the node that each pair leads to.
        rows: For each, its table, or -1 to start afresh; how many steps of that table lead to it, of which a fraction
            is a step that is taken with that chance; and the observed increment.
        step_tables: An array (table, pair, entry, lane).
        densities: Of each row's readings, as (row, node, lane). It has no rows if there are none.
        limits: The mass below which a node is passed over, and the number of steps that count as a short time.
        workspace: The law, room for another, and the start, as (3, node, lane).
        results: Each row's density given the past (lane, row). From the first lane, each node's greatest mass and, if
            there is room, the masses before each row is read.
    """
    (edges, targets), (which, counts, changes), (totals, peaks, kept) = pairs, rows, results
    tables, readings, work = as_lanes(step_tables), as_lanes(densities), as_lanes(workspace)
    law, moved, nodes, (least, shortly) = work[0], work[1], work.shape[1], limits
    for row in range(len(which)):
        left = counts[row]
        if which[row] < 0:
            left = 0.0
            for node in range(nodes):
                law[node] = work[2, node]
        while left > 0:
            _carry(edges, targets, tables[which[row]], changes[row], least, law, moved)
            share, before, after, shifted = min(left, 1.0), 0.0, 0.0, 0.0
            for node in range(nodes):
                before, after = before + law[node][0], after + moved[node][0]
            for node in range(nodes):
                shifted += abs(moved[node][0] / after - law[node][0] / before)
                law[node] = law[node] * (1 - share) + moved[node] * share
                if left > 1:
                    # Shortly before a reading, only the paths that also come back matter.
                    peaks[node] = max(peaks[node], law[node][0] * (1.0 if left > shortly else law[node][0]))
            left = left - 1 if shifted > SETTLED else 0.0
            if counts[row] - MOST_STEPS > left > 0:
                left, law[0] = 0.0, law[0] * np.nan
        total = law[0] * 0.0
        for node in range(nodes):
            if len(kept):
                kept[row, node] = law[node][0]
            if len(readings):
                law[node] = law[node] * readings[row, node]
            total = total + law[node]
        scale = 1 / total
        for node in range(nodes):
            law[node] = law[node] * scale
            if law[node][0] > peaks[node]:
                peaks[node] = law[node][0]
        for lane in range(LANES):
            totals[lane, row] = total[lane]
