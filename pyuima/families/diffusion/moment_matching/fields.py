"""`kmFields`: the drift and the diffusion of several series, from the data alone."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.display.fields import draw_fields
from pyuima.display.result import Result
from pyuima.display.text import table_text
from pyuima.errors import DataError, InputError
from pyuima.estimation.contrasts.increments import Increments
from pyuima.families.diffusion.moment_matching.kernel import FEWEST_OBSERVATIONS, GAP_STEPS
from pyuima.inputs import Drawn, Panels, SeriesLike
from pyuima.model.yuima import Yuima, as_data
from pyuima.numerics.blocks import CACHED, cached_slices, slices
from pyuima.observations.data import Data
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.generics import plot

MOST_SERIES, MOST_CELLS, PRINTED_CELLS = 3, 10**6, 8
#: The grid leaves out this share of the states at each end of each series, as judged from a sample of this size.
TAIL, SAMPLE = 0.001, 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Fields(Result):
    """Made by `kmFields`."""

    #: A row for each cell: its `count` of steps, their total `time` and mean state, and the estimates there.
    table: pd.DataFrame
    #: The edges of the cells, as an array (series, edge).
    edges: Array
    data: Data

    @property
    def drift(self) -> pd.DataFrame:
        """A column for each series."""
        return self.table[[f"drift.{name}" for name in self.data.names]]

    @property
    def covariance(self) -> pd.DataFrame:
        """The upper triangle of S = b b', by rows."""
        return self.table[[f"S.{a}.{b}" for a, b in itertools.combinations_with_replacement(self.data.names, 2)]]

    def __repr__(self) -> str:
        known, names = self.table[self.table["count"] >= FEWEST_OBSERVATIONS], self.data.names
        grid = " x ".join([str(self.edges.shape[1] - 1)] * len(names))
        shown = known.nlargest(PRINTED_CELLS, "count")[[*names, "count", *self.drift, *self.covariance]]
        return (
            f"Drift and diffusion fields of {', '.join(names)}, per unit time, in {grid} cells\n"
            f"{len(known)} have enough steps. The fullest are:\n{table_text(shown.set_axis([''] * len(shown)), 3)}"
        )


@r_function()
def kmFields(obj: Data | Yuima | SeriesLike, bins: int | None = None) -> Fields:
    """Estimate the drift a(x) and the squared diffusion S(x) = b b' of two or three series, with no model.

    The state space is cut into cells. In each, a is the sum of the increments over the sum of their times, and S is
    the like ratio for the products of what a leaves over. They are the coefficients at the cell's mean state, if the
    steps are short. `plot` draws the drift's streamlines and S, and `sparseModel` finds formulas for them.

    Args:
        obj: A data or yuima object, a panel, or anything that `setData` takes.
        bins: The number of cells along each of the d series; by default 2 n^(1/(d + 4)).

    Returns:
        A result whose `table` has a row for each cell, with `drift.x`, `S.x.y` and so on, and their standard errors
        in the columns that end in `_se`. The estimates of a cell with fewer than 15 steps are NaN.

    Example:
        >>> path = simulate(setModel(["-x1-x2", "x1-x2"], ["1", "1"]), seed=1, Terminal=100, n=10000)
        >>> kmFields(path, bins=4).drift.shape
        (16, 2)
    """
    data = as_data(obj)
    if not 1 < (d := len(data.names)) <= MOST_SERIES:
        raise DataError(
            f"kmFields takes 2 or {MOST_SERIES} series, and the data have {d}. For one, see kmCoefficients."
        )
    steps = steps_without_gaps(data)
    count = round(2 * steps.n ** (1 / (d + 4))) if bins is None else as_count(bins, "bins", least=2)
    if count**d > MOST_CELLS:
        raise InputError(f"bins = {count} gives {count**d:,} cells, and the limit is {MOST_CELLS:,}.")
    lows, highs = np.quantile(steps.states[:, :: steps.n // SAMPLE + 1], [TAIL, 1 - TAIL], axis=1)
    if (lows == highs).any():
        raise DataError(f"The series '{data.names[(lows == highs).argmax()]}' is constant.")
    edges = np.linspace(lows, highs, count + 1).T
    table = _cell_table(steps, cells_of(steps.states, edges), count**d, data.names)
    if table["count"].max() < FEWEST_OBSERVATIONS:
        raise DataError(f"No cell has {FEWEST_OBSERVATIONS} steps. Give fewer bins, or more data.")
    return Fields(table, edges, data)


def steps_without_gaps(data: Data) -> Increments:
    """Over a gap the state relaxes, so the change there says nothing of the coefficients at its start."""
    steps = Increments(data.observations)
    data.observations.require_enough(0)
    return steps if steps.regular else steps.take(steps.steps <= GAP_STEPS * np.median(steps.steps))


def cells_of(states: Array, edges: Array) -> NDArray[np.intp]:
    """The cell of each state (series, step). One more than the last cell holds all that are off the grid."""
    count, cells = edges.shape[1] - 1, np.zeros(states.shape[1], np.intp)
    for rows in cached_slices(len(cells), len(edges)):
        places = (states[:, rows] - edges[:, :1]) * (count / np.ptp(edges, axis=1, keepdims=True))
        is_inside = ((places >= 0) & (places < count)).all(axis=0)
        numbers = count ** np.arange(len(edges))[::-1].astype(float) @ np.floor(places)
        cells[rows] = np.where(is_inside, numbers, count ** len(edges))
    return cells


@np.errstate(all="ignore")
def _cell_table(steps: Increments, cells: NDArray[np.intp], count: int, names: tuple[str, ...]) -> pd.DataFrame:
    d, (left, right) = len(names), np.triu_indices(len(names))
    lengths, blocks = np.broadcast_to(steps.steps, steps.n), slices(steps.n, max(CACHED // d, count))

    def sums(block: slice, *rows: Array) -> Array:
        return np.array([np.bincount(cells[block], row, count + 1) for row in rows])

    counts = np.bincount(cells, minlength=count + 1)
    firsts = np.sum([sums(own, lengths[own], *steps.states[:, own], *steps.changes[:, own]) for own in blocks], axis=0)
    times, states, drift = firsts[0], firsts[1 : d + 1] / counts, firsts[d + 1 :] / firsts[0]

    def seconds_of(block: slice) -> Array:
        errors = steps.changes[:, block] - drift.take(cells[block], axis=1) * lengths[block]
        products = errors[left] * errors[right]
        return sums(block, *products, *(products * products))

    products, squares = np.split(np.sum([seconds_of(own) for own in blocks], axis=0), 2)
    # The cell's own drift has used up one of its steps.
    scale = counts / (counts - 1) / times
    covariance, covariance_errors = products * scale, np.sqrt(squares - products**2 / counts) * scale
    # In a thin cell the products' own spread is often too low. It is at least that of normal steps.
    variances = covariance[left == right]
    least = np.sqrt((variances[left] * variances[right] + covariance**2) / (counts - 1))
    labels = [
        *(f"drift.{name}" for name in names),
        *(f"S.{names[i]}.{names[j]}" for i, j in zip(left, right, strict=True)),
    ]
    errors = np.vstack([np.sqrt(variances / times), np.maximum(covariance_errors, least)])
    estimates = np.where(counts >= FEWEST_OBSERVATIONS, np.vstack([drift, covariance, errors]), np.nan)
    table = pd.DataFrame(np.vstack([states, estimates]).T, columns=[*names, *labels, *(f"{own}_se" for own in labels)])
    if taken := {"count", "time"} & {*names}:
        raise DataError(f"A series is called '{taken.pop()}', as a column of the result is. Give it another name.")
    return table.assign(count=counts, time=times).iloc[:count].rename_axis("cell")


@plot.register(Fields)
@r_function()
def _plot(x: Fields, ax: Panels | None = None) -> Drawn:
    """The drift's streamlines, and maps of S. Three series are drawn by pairs, each averaged over the third."""
    shape = (x.edges.shape[1] - 1,) * len(x.edges)
    drift, covariance = (part.to_numpy().T.reshape(-1, *shape) for part in (x.drift, x.covariance))
    return draw_fields(x.data.names, x.edges, x.table["time"].to_numpy().reshape(shape), drift, covariance, ax)
