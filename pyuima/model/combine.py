"""R's methods that join models or data, and that count them."""

import numpy as np
import sympy
from numpy.typing import NDArray

from pyuima.errors import DataError, InputError, ModelError, quoted
from pyuima.model.kinds import Trait
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, setYuima
from pyuima.observations.data import Data, default_names


def rbind(*models: Model) -> Model:
    """One system from the equations of several diffusions, each with noises of its own.

    Args:
        *models: The diffusions. A name that is a state of one is that state in all, and they share their parameters.

    Returns:
        The model of all the equations, in order.

    Example:
        >>> rbind(setModel("-a*x", "s"), setModel("x-b*y", "1", solve_variable="y")).parameter.all
        ['a', 'b', 's']
    """
    if not models or not all(isinstance(model, Model) for model in models):
        raise InputError("rbind takes models from setModel.")
    for model in models:
        model.require(Trait.DIFFUSION_GENERATOR, "rbind")
    states, time = [state for model in models for state in model.states], models[0].time
    if repeated := [state for state in dict.fromkeys(states) if [*states, time].count(state) > 1]:
        raise ModelError(f"The models share the state {quoted(repeated)}. Give each its own by solve_variable.")
    variables = {variable.name for variable in (*states, time)}
    parts, uses = {}, {}
    for part, join in {"drift": sympy.Matrix.vstack, "diffusion": sympy.diag, "xinit": sympy.Matrix.vstack}.items():
        parts[part] = join(*(getattr(model, part).xreplace({model.time: time}) for model in models)).as_immutable()
        names = (name for model in models for name in model.names_in(part))
        uses[part] = tuple(dict.fromkeys(name for name in names if name not in variables))
    if parts["xinit"].has(*states):
        raise ModelError("An initial state uses a name that is a state of another model. Rename one of them.")
    return Model(**parts, states=tuple(states), time=time, uses=tuple(uses.items()))


def cbind(*objects: Yuima | Data) -> Yuima:
    """The series of several objects, side by side. Each keeps its own times.

    Args:
        *objects: Yuima objects or data.

    Returns:
        A yuima object with all the series and no model. If names repeat, the series are numbered afresh.

    Example:
        >>> dim(cbind(simulate(setModel("-x", "1")), setData([1, 2, 3])))
        2
    """
    parts = [_data_of(given) for given in objects or [None]]
    for part in parts:
        part.require_one_path("cbind")
    if len(units := {part.unit for part in parts}) > 1:
        raise DataError(f"The series count time in different units: {quoted(sorted(map(str, units)))}.")
    data = Data(tuple(column for part in parts for column in part.columns), parts[0].unit)
    return setYuima(data if len({*data.names}) == len(data.names) else data.named(default_names(len(data.names))))


def dim(x: Yuima | Data | Model) -> int:
    """The number of series, or of equations where there are no data.

    Args:
        x: A yuima object, data or a model.

    Returns:
        That number.

    Example:
        >>> dim(setData([[1, 2], [3, 4], [5, 6]]))
        2
    """
    x = x.require_model() if isinstance(x, Yuima) and x.data is None else x
    return x.equation_number if isinstance(x, Model) else len(_data_of(x).names)


def lengths(x: Yuima | Data) -> NDArray[np.int_]:
    """The number of observations in each series.

    Args:
        x: A yuima object or data.

    Returns:
        A count for each series.

    Example:
        >>> lengths(cbind(setData([1, 2, 3]), setData([4, 5]))).tolist()
        [3, 2]
    """
    return np.array([len(block.values) for block in _data_of(x).blocks for _ in block.names])


def length(x: Yuima | Data) -> int:
    """The number of observations in the first series.

    Args:
        x: A yuima object or data.

    Returns:
        That number.

    Example:
        >>> length(simulate(setModel("-x", "1"), n=100))
        101
    """
    return int(lengths(x)[0])


def _data_of(given: object) -> Data:
    if not isinstance(given, Yuima | Data):
        raise InputError(f"This needs a yuima object or data, not a {type(given).__name__}.")
    return given.require_data() if isinstance(given, Yuima) else given
