"""A fit's objective over a grid of parameter values."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.figure import panels
from pyuima.display.moments import draw_objective
from pyuima.display.progress import progress_bar
from pyuima.display.result import Result
from pyuima.errors import InputError, ParameterError
from pyuima.families.diffusion.moment_matching.contrasts import MomentContrast
from pyuima.inputs import Drawn, Panels, Vector
from pyuima.model.parameters import by_name
from pyuima.numerics.blocks import cached_slices
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import floats_or_nan
from pyuima.rlang.generics import plot

MOST_POINTS = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Surface(Result):
    """The objective with one or two parameters varied, and the others at their estimates."""

    #: A Series for one parameter. For two, a row for each value of the first and a column for each of the second.
    table: pd.Series | pd.DataFrame
    estimate: dict[str, float]

    @property
    def minimum(self) -> dict[str, float]:
        """The grid's lowest point."""
        place = np.unravel_index(self.table.to_numpy().argmin(), self.table.shape)
        return {axis.name: float(axis[i]) for axis, i in zip(self.table.axes, place, strict=True)}

    def __repr__(self) -> str:
        lowest = ", ".join(f"{name} = {value:g}" for name, value in self.minimum.items())
        return f"{self.table.round(1)}\n\nThe objective is least at {lowest}."


def objective_surface(contrast: MomentContrast, theta: Array, grids: Mapping[str, Vector]) -> Surface:
    names = contrast.model.names
    axes = [_axis(name, values) for name, values in by_name(grids, names, "The grid").items()]
    if len(axes) not in (1, 2):
        raise InputError(f"Give values for one or two parameters, as in objective({names[0]}=[0.5, 1, 1.5]).")
    if (count := math.prod(map(len, axes))) > MOST_POINTS:
        raise InputError(f"The grid has {count} points, and the limit is {MOST_POINTS}.")
    thetas, varied = np.tile(theta, (count, 1)), [names.index(axis.name) for axis in axes]
    thetas[:, varied] = list(itertools.product(*axes))
    # Without the normalising constant, minus twice the contrast is the weighted sum of squares.
    values = np.full(count, -np.log(2 * np.pi * contrast.innovations(theta)[1]).sum())
    with progress_bar(count, "Objective") as bar:
        for rows in cached_slices(count, len(contrast.steps)):
            values[rows] -= 2 * contrast.values(thetas[rows])
            bar.update(rows.stop - rows.start)
    table = pd.Series(values, *axes) if len(axes) == 1 else pd.DataFrame(values.reshape(len(axes[0]), -1), *axes)
    return Surface(table, {names[i]: float(theta[i]) for i in varied})


def _axis(name: str, given: Vector) -> pd.Index:
    values = np.unique(floats_or_nan(given))
    if len(values) < 2 or not np.isfinite(values).all():
        raise ParameterError(f"The grid of '{name}' must hold two or more finite numbers, not {given!r:.80}.")
    return pd.Index(values, name=name)


@plot.register(Surface)
@r_function()
def _plot(x: Surface, ax: Panels | None = None) -> Drawn:
    """A curve or a contour map, with the estimate marked."""
    return draw_objective(panels(ax=ax)[0], x.table, list(x.estimate.values()))
