"""Seasons in a model's formulas, which data whose steps are far longer cannot show."""

import functools
import math

import sympy

from pyuima.errors import DataError
from pyuima.model.model import Model
from pyuima.observations.path import ObservedPath

#: The most seasons in one step.
MOST_SEASONS = 4


def require_visible_seasons(model: Model, path: ObservedPath) -> None:
    """Such a season is nearly always a sign that the formula and the data count time in different units."""
    if (period := _shortest_period(model)) * MOST_SEASONS < path.mean_step:
        unit = f" {path.unit}" if path.unit else ""
        raise DataError(
            f"The model has a season of {period:.4g}{unit}, which is far shorter than the data's step of "
            f'{path.mean_step:.4g}{unit}. Give setData the unit that the formula assumes, such as unit="years".'
        )


@functools.lru_cache(maxsize=256)
def _shortest_period(model: Model) -> float:
    waves = sympy.Tuple(*model.drift, *model.diffusion).atoms(sympy.sin, sympy.cos)
    speeds = [wave.args[0].diff(model.time) for wave in waves]
    return min(
        (2 * math.pi / abs(float(speed)) for speed in speeds if speed.is_number and speed != 0), default=math.inf
    )
