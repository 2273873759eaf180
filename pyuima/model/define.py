"""`setModel`: from the user's description to a model."""

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import sympy

from pyuima.codegen.formula import symbol
from pyuima.errors import ModelError, ModelWarning, warn
from pyuima.model.coefficients import CoefficientReader
from pyuima.model.model import Model
from pyuima.rlang.arguments import r_function

Names = str | Sequence[str] | None


@r_function()
def setModel(
    drift: Any = None,
    diffusion: Any = None,
    hurst: float | None = 0.5,
    jump_coeff: Any = None,
    measure: Mapping[str, Any] | None = None,
    measure_type: str | None = None,
    state_variable: Names = None,
    jump_variable: str = "z",
    time_variable: str = "t",
    solve_variable: Names = None,
    xinit: Any = None,
    *,
    functions: Mapping[str, Any] | None = None,
    correlation: Any = None,
) -> Model:
    """Describe the equation dX = a(t, X) dt + b(t, X) dW.

    A coefficient is a string in R's syntax, a number or a sympy expression; `""` is zero. Every name that is not a
    state or the time is a parameter. Strings are parsed, never run.

    Args:
        drift: a, with one coefficient for each of the d equations. A d x d matrix A stands for A X.
        diffusion: b, as d rows with one coefficient for each noise. A flat list is a diagonal matrix.
        hurst: The Hurst index of W; NaN or None if it is to be estimated.
        state_variable: The names of X: by default `x`, or `x1`, `x2`, ... for several equations.
        time_variable: The name of the time.
        solve_variable: The same as `state_variable`. Each defaults to the other.
        xinit: The initial state, as numbers or expressions in parameters. The default is 0.
        functions: Python functions, and numbers, that the strings use by name.
        correlation: The correlation matrix of the noises, or for two noises one coefficient.

    Example:
        >>> setModel(drift="kappa*(level-x)", diffusion="sigma*sqrt(x)").parameter.all
        ['kappa', 'level', 'sigma']
    """
    if drift is None and diffusion is None:
        raise ModelError("A model needs a drift or a diffusion.")
    reader = CoefficientReader(_checked_functions(functions or {}))
    b = None if diffusion is None else _diffusion(reader, diffusion, correlation)
    a = reader.matrix(["0"] * b.rows if drift is None and b is not None else drift, "drift")
    a = a.T if a.rows == 1 else a
    states, aliases = _states(state_variable, solve_variable, a.rows)
    time = symbol(time_variable)
    if time in states:
        raise ModelError(f"'{time}' is both a state and the time. Give time_variable another name.")
    parts = {
        "drift": _drift_vector(a, states),
        "diffusion": _with_rows(sympy.ImmutableMatrix.zeros(a.rows, 1) if b is None else b, a.rows, "diffusion"),
        "xinit": _initial_state(reader.matrix(0 if xinit is None else xinit, "xinit"), a.rows),
    }
    parts = {part: matrix.xreplace(aliases) if aliases else matrix for part, matrix in parts.items()}
    if parts["xinit"].has(time, *states):
        raise ModelError("xinit may use numbers and parameters, but not the state or the time.")
    uses = tuple((part, reader.parameters(part, matrix, {time, *states})) for part, matrix in parts.items())
    model = Model(**parts, states=states, time=time, uses=uses, hurst=checked_hurst(hurst))
    _warn_of_miscased_states(model)
    return model


def checked_hurst(hurst: float | None) -> float | None:
    if hurst is None or (isinstance(hurst, numbers.Real) and math.isnan(hurst)):
        return None
    if not isinstance(hurst, numbers.Real) or not 0 < hurst < 1:
        raise ModelError(f"hurst must lie between 0 and 1, not {hurst!r}.")
    return float(hurst)


def _checked_functions(functions: Mapping[str, Any]) -> Mapping[str, Any]:
    for name, given in functions.items():
        if not callable(given) and not (isinstance(given, numbers.Real) and math.isfinite(given)):
            raise ModelError(f"functions gives {given!r} for '{name}', which is neither a function nor a number.")
    return functions


def _diffusion(reader: CoefficientReader, given: Any, correlation: Any) -> sympy.ImmutableMatrix:
    matrix = reader.matrix(given, "diffusion")
    is_flat = not isinstance(given, sympy.MatrixBase) and matrix.rows > 1 and not _is_row(next(iter(given)))
    matrix = sympy.ImmutableMatrix(sympy.diag(*matrix)) if is_flat else matrix
    if correlation is None:
        return matrix
    return matrix * _correlation_factor(reader.matrix(correlation, "diffusion"), matrix.cols)


def _is_row(given: Any) -> bool:
    return hasattr(given, "__len__") and not isinstance(given, str)


def _correlation_factor(correlation: sympy.ImmutableMatrix, noises: int) -> sympy.ImmutableMatrix:
    """L with L L' = correlation, which turns independent noises into the correlated ones."""
    if correlation.shape == (1, 1) and noises == 2:
        correlation = sympy.ImmutableMatrix([[1, correlation[0]], [correlation[0], 1]])
    if correlation.shape != (noises, noises):
        raise ModelError(f"correlation is {correlation.rows} x {correlation.cols}, but there are {noises} noises.")
    # Matrices computed from data are symmetric, with a unit diagonal, only up to rounding.
    faults = [*(correlation - correlation.T), *(entry - 1 for entry in correlation.diagonal())]
    if not all(fault.is_number and abs(fault) < 1e-12 for fault in faults):
        raise ModelError("correlation must be symmetric, with ones on its diagonal.")
    factor = ((correlation + correlation.T) / 2).cholesky(hermitian=False)
    if factor.has(sympy.I, sympy.zoo, sympy.nan):
        raise ModelError("correlation must be positive definite.")
    return factor


def _states(state: Names, solve: Names, count: int) -> tuple[tuple[sympy.Symbol, ...], dict[Any, Any]]:
    """The state symbols, and the other names by which coefficients may call them."""
    given = [[names] if isinstance(names, str) else list(names) for names in (solve, state) if names is not None]
    fitting = [tuple(symbol(str(name)) for name in names) for names in given if len(names) == count]
    if given and not fitting:
        raise ModelError(f"The model has {count} equation(s) but {len(given[0])} state variable(s): {given[0]}.")
    states = fitting[0] if fitting else tuple(symbol("x" if count == 1 else f"x{i + 1}") for i in range(count))
    if len(set(states)) < count:
        raise ModelError(f"The state variables {[*states]} repeat a name.")
    others = fitting[1] if len(fitting) > 1 else states
    return states, {other: own for other, own in zip(others, states, strict=True) if other not in states}


def _drift_vector(drift: sympy.ImmutableMatrix, states: tuple[sympy.Symbol, ...]) -> sympy.ImmutableMatrix:
    if drift.cols == 1:
        return drift
    if not drift.is_square or drift.has(*states):
        raise ModelError(
            f"drift is {drift.rows} x {drift.cols}. Give one coefficient for each equation, "
            "or a square matrix A, free of the state, that stands for A X."
        )
    return drift * sympy.ImmutableMatrix(states)


def _with_rows(matrix: sympy.ImmutableMatrix, equations: int, part: str) -> sympy.ImmutableMatrix:
    if matrix.rows != equations:
        raise ModelError(
            f"{part} has {matrix.rows} row(s), but the drift has {equations} equation(s). "
            "Give a list of rows, one for each equation."
        )
    return matrix


def _initial_state(xinit: sympy.ImmutableMatrix, equations: int) -> sympy.ImmutableMatrix:
    if len(xinit) not in (1, equations):
        raise ModelError(f"xinit has {len(xinit)} values, but the model has {equations} equation(s).")
    return sympy.ImmutableMatrix([*xinit] * (equations // len(xinit)))


def _warn_of_miscased_states(model: Model) -> None:
    states = {name.lower(): name for name in model.state_variable}
    for name in model.all_names:
        if state := states.get(name.lower()):
            warn(f"'{name}' is read as a parameter. If you meant the state, write '{state}'.", ModelWarning)
