"""Ensembles whose paths have parameters, initial states and times of their own, as forecasts need."""

import numpy as np
from numpy.typing import ArrayLike

from pyuima.arrays import Array
from pyuima.model.model import Model
from pyuima.observations.clock import Clock
from pyuima.simulation.engine import require_memory, run
from pyuima.simulation.job import Job
from pyuima.simulation.storage import refined


def simulate_scenarios(
    model: Model,
    theta: Array,
    start: Array,
    offsets: ArrayLike,
    paths: int,
    *,
    origin: Array | float = 0.0,
    stretch: Array | float = 1.0,
    substeps: ArrayLike = 1,
    method: str = "euler",
) -> Array:
    """The states, (path, offset, equation), at the times `origin + stretch * offsets` of paths that start at `origin`.

    Args:
        model: Any model that `simulate` takes.
        theta: The values of `model.names`: one vector, or a row for each path.
        start: The state at `origin`: one vector, or a row for each path.
        offsets: Positive and increasing.
        paths: How many.
        origin: One time, or one for each path.
        stretch: One factor, or one for each path, so that paths can have horizons of their own.
        substeps: The steps from each offset to the next: one count, or one for each offset.
        method: A key of `schemes.SCHEMES`.
    """
    nodes = np.append(0.0, offsets)
    count = len(nodes) - 1
    require_memory(paths, int(np.broadcast_to(substeps, count).sum()), count, model)
    grid = refined(Clock(nodes), substeps, np.arange(1, count + 1))
    theta, start = (np.atleast_2d(np.asarray(rows, float)).T for rows in (theta, start))
    return np.moveaxis(run(Job(model, theta, start, *grid, paths, method, origin, stretch)), -1, 0)
