"""`setModel`: from the user's description to a model."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np
import sympy

from pyuima.codegen.formula import symbol
from pyuima.display.latex import formula_text
from pyuima.errors import ModelError, choose, one_of, quoted
from pyuima.inputs import Formula, Formulas, Names, UserFunctions
from pyuima.laws.user import UserDefinition
from pyuima.model.coefficients import CoefficientReader
from pyuima.model.covariates import covariate_calls
from pyuima.model.hiding import MAY_HIDE, read_readings, with_hidden_states
from pyuima.model.measure import GivenLaw, GivenMeasure, Measure, read_measure
from pyuima.model.model import Model
from pyuima.model.slips import warn_of_mistaken_states
from pyuima.rlang.arguments import as_count, as_names, r_function

#: Other names of the states, each with the state that it stands for.
Aliases = dict[sympy.Symbol, sympy.Symbol]


@r_function()
def setModel(
    drift: Formulas | None = None,
    diffusion: Formulas | None = None,
    hurst: float | None = 0.5,
    jump_coeff: Formulas | None = None,
    measure: GivenMeasure | None = None,
    measure_type: str | None = None,
    state_variable: Names | None = None,
    jump_variable: Names = "z",
    time_variable: str = "t",
    solve_variable: Names | None = None,
    xinit: Formulas | None = None,
    model_class: str | None = None,
    observed_variable: Names | None = None,
    unobserved_variable: Names | None = None,
    *,
    functions: UserFunctions | None = None,
    correlation: Formulas | None = None,
    covariates: Names | Mapping[str, str] | None = None,
    calculus: str = "ito",
    observation: Formulas | None = None,
    observation_sd: Formulas | None = None,
    xinit_sd: Formulas | None = None,
) -> Model:
    """Describe the equation dX = a(t, X) dt + b(t, X) dW + c(t, X) dZ.

    A coefficient is a string in R's syntax, a number or a sympy expression; `""` is zero. Every name that is not a
    state, the time or the jump variable is a parameter. Strings are parsed, never run.

    Args:
        drift: a, with one coefficient for each of the d equations, such as `A @ sympy.symbols("x1 x2")`. As in R, a
            matrix holds the terms of each equation in a row; a square one that is free of the state is refused.
        diffusion: b, as d rows with one coefficient for each noise. A flat list is a diagonal matrix.
        hurst: The Hurst index of W; NaN or None if it is to be estimated.
        jump_coeff: c, as d rows with one coefficient for each component of Z. A flat list is a column, or a diagonal
            matrix if Z has d components. An entry that uses the jump variable is the whole jump: `"x*(exp(z)-1)"`.
        measure: `dict(intensity=..., df=...)` for `"CP"`, `dict(df=...)` for `"code"`. The intensity may depend on
            time and, beside Brownian noise, on the state. `df` is a call such as `"dnorm(z, m, s)"`, a result of
            `setLaw`, or a frozen scipy distribution.
        measure_type: `"CP"`: Z is compound Poisson, not compensated, with jumps of law `df`. `"code"`: Z is the Lévy
            process whose value at time 1 has law `df`; its jumps are not drawn one by one, so c must be linear in z.
        state_variable: The names of X: by default `x`, or `x1`, `x2`, ... for several equations.
        jump_variable: The name of a jump of Z. Each column of c uses it for its own component, unless each has a name.
        time_variable: The name of the time.
        solve_variable: The same as `state_variable`. Each defaults to the other.
        xinit: The initial state, as numbers or expressions in parameters and covariates. The default is 0.
        model_class: `"model"` ignores the next two arguments. R's other classes are found from the formulas.
        observed_variable: The states that are seen exactly. The others are hidden.
        unobserved_variable: Or the hidden ones.
        functions: Python functions, numbers, and the arrays of a multivariate law, that the strings use by name.
        correlation: The correlation matrix of the noises, or for two noises one coefficient.
        covariates: The names that are columns of the data, not parameters. A value holds until the next row;
            `dict(dose="held", heat="linear")` interpolates `heat` instead.
        calculus: `"ito"`, or `"stratonovich"` for b(t, X) o dW. That is converted to Itô's form, and printed as typed.
        observation: For each series, the mean of a reading, or its law as a density with `z` first, such as
            `"dpois(z, exp(x))"`. The states are then hidden, but for any `observed_variable`.
        observation_sd: The standard deviation of the normal error around each mean. It may use the state.
        xinit_sd: With it, hidden states start from a normal law around `xinit` in place of their stationary law.
            0 is a known start, and `inf` a diffuse one.

    Returns:
        The model, which prints as its equations. `parameter.all` lists its parameters.

    Example:
        >>> setModel(drift="kappa*(level-x)", diffusion="sigma*sqrt(x)").parameter.all
        ['kappa', 'level', 'sigma']
    """
    if model_class is not None and not choose(MAY_HIDE, model_class, "model_class"):
        observed_variable = unobserved_variable = None
    if drift is None and diffusion is None and jump_coeff is None:
        raise ModelError("A model needs a drift, a diffusion or a jump_coeff.")
    if jump_coeff is None and (measure or measure_type):
        raise ModelError('A measure needs a jump_coeff: "1" adds the jumps as they are.')
    time, hurst = symbol(time_variable), checked_hurst(hurst)
    if one_of(("ito", "stratonovich"), calculus, "calculus") == "stratonovich" and hurst != 0.5:
        raise ModelError('calculus="stratonovich" needs Brownian noise. Leave it out for a hurst other than 0.5.')
    reader = CoefficientReader(_checked_functions(functions or {}), covariate_calls(covariates, time))
    b = None if diffusion is None else _diffusion(reader, diffusion, correlation)
    c = None if jump_coeff is None else reader.matrix(jump_coeff, "jump")
    a = reader.matrix(["0"] * next(m.rows for m in (b, c) if m is not None) if drift is None else drift, "drift")
    states, aliases = _states(state_variable, solve_variable, a.rows)
    if time in states:
        raise ModelError(f"'{time}' is both a state and the time. Give time_variable another name.")
    parts = {
        "drift": _drift_vector(a, states, aliases),
        "diffusion": _with_rows(sympy.ImmutableMatrix.zeros(a.rows, 1) if b is None else b, a.rows, "diffusion"),
        "xinit": _initial_state(reader.matrix(0 if xinit is None else xinit, "xinit"), a.rows),
    }
    noise, marks = None, ()
    if c is not None:
        is_flat = _is_flat(jump_coeff, c)
        noise = read_measure(reader, measure, measure_type, c.rows if is_flat else c.cols)
        if isinstance(noise.df, UserDefinition) and noise.df.dimension == 1:
            # As in R, `setLaw` need not be told its dimension.
            noise = replace(noise, df=replace(noise.df, dimension=c.cols))
        c = sympy.diag(*c).as_immutable() if is_flat and noise.df.dimension > 1 else c
        parts["jump"], marks = _marked(_with_rows(c, a.rows, "jump_coeff"), jump_variable, noise)
        parts["measure"] = sympy.ImmutableMatrix([noise.intensity or 0, *map(symbol, noise.df.parameters)])
    if readings := read_readings(reader, observation, observation_sd, aliases):
        parts["observation"] = sympy.ImmutableMatrix([entry for own in readings for entry in own.arguments])
    parts = {part: matrix.xreplace(aliases) if aliases else matrix for part, matrix in parts.items()}
    _check_covariates(reader.covariates, parts, {*states, *marks})
    if noise and noise.intensity is not None:
        noise = replace(noise, intensity=parts["measure"][0])
    # The start may follow a covariate, such as a dose, though not the time itself.
    start = parts["xinit"].xreplace(dict.fromkeys(reader.covariates.values(), sympy.Dummy()))
    _check_variables(parts | {"xinit": start}, states, time, marks, noise, hurst == 0.5 and any(parts["diffusion"]))
    model = Model(parts["drift"], parts["diffusion"], parts["xinit"], states, time, (), hurst, calculus=calculus)
    if calculus == "stratonovich":
        parts["drift"] += model.noise_induced_drift
        reader.order["drift"] += reader.order.get("diffusion", [])
    uses = tuple((part, reader.parameters(part, matrix, {time, *states, *marks})) for part, matrix in parts.items())
    model = replace(model, drift=parts["drift"], uses=uses, jump_coeff=parts.get("jump"), measure=noise, marks=marks)
    if model.measure_type == "code" and model.jump_factor is None:
        raise ModelError(
            f"jump_coeff {[*model.jump]} is not linear in {[*marks]}. With measure_type 'code' only the sum of a "
            "step's jumps is drawn: use 'CP', which draws them one by one."
        )
    model = with_hidden_states(model, reader, observed_variable, unobserved_variable, readings, xinit_sd)
    warn_of_mistaken_states(model)
    return model


class ModelOptions(TypedDict, total=False):
    """The arguments of `setModel` that `setPoisson` passes on."""

    drift: Formulas
    diffusion: Formulas
    state_variable: Names
    jump_variable: Names
    time_variable: str
    solve_variable: Names
    xinit: Formulas
    functions: UserFunctions
    covariates: Names | Mapping[str, str]


@r_function(setModel)
def setPoisson(
    intensity: Formula = 1,
    df: GivenLaw | None = None,
    scale: Formulas = 1,
    dimension: int = 1,
    **options: Unpack[ModelOptions],
) -> Model:
    """Describe the compound Poisson process X(t) = X(0) + `scale` (Y_1 + ... + Y_N(t)).

    Args:
        intensity: The rate of N: a number, or an expression in parameters and the time.
        df: The law of the jumps Y, as in `setModel`'s `measure`.
        scale: A factor on the jumps.
        dimension: The number of components of Y.
        options: Further arguments of `setModel`, such as `xinit`.

    Returns:
        The model.

    Example:
        >>> setPoisson(intensity="a+b*sin(t)", df="dexp(z, rate)").parameter.measure
        ['a', 'b', 'rate']
    """
    scales = [scale] * as_count(dimension, "dimension") if np.asarray(scale).ndim == 0 else scale
    jumps: dict[str, Any] = {"jump_coeff": scales, "measure": {"intensity": intensity, "df": df}, "measure_type": "CP"}
    if repeated := jumps.keys() & options.keys():
        raise ModelError(f"setPoisson sets {quoted(sorted(repeated))} itself. Use setModel.")
    return setModel(**jumps, **options)


def checked_hurst(hurst: float | None) -> float | None:
    if hurst is None or (isinstance(hurst, numbers.Real) and math.isnan(hurst)):
        return None
    if not isinstance(hurst, numbers.Real) or not 0 < hurst < 1:
        raise ModelError(f"hurst must lie between 0 and 1, not {hurst!r}.")
    return float(hurst)


def _checked_functions(functions: UserFunctions) -> UserFunctions:
    for name, given in functions.items():
        if not callable(given) and not (np.asarray(given).dtype.kind in "biuf" and np.isfinite(given).all()):
            raise ModelError(f"functions gives {given!r} for '{name}', which is neither a function nor a number.")
    return functions


def _diffusion(reader: CoefficientReader, given: Formulas, correlation: Formulas | None) -> sympy.ImmutableMatrix:
    matrix = reader.matrix(given, "diffusion")
    matrix = sympy.diag(*matrix).as_immutable() if _is_flat(given, matrix) else matrix
    if correlation is None:
        return matrix
    return matrix * _correlation_factor(reader.matrix(correlation, "diffusion"), matrix.cols)


def _is_flat(given: Formulas | None, matrix: sympy.ImmutableMatrix) -> bool:
    return not isinstance(given, sympy.MatrixBase) and matrix.rows > 1 and np.ndim(np.array(given, dtype=object)) == 1


def _marked(
    coefficient: sympy.ImmutableMatrix, variable: Names, noise: Measure
) -> tuple[sympy.ImmutableMatrix, tuple[sympy.Symbol, ...]]:
    """The jump coefficient with a variable for each component of the noise, and those variables."""
    count, names = noise.df.dimension, as_names(variable, "jump_variable")
    if coefficient.cols != count:
        raise ModelError(f"jump_coeff has {coefficient.cols} column(s), but the law {noise.df} has dimension {count}.")
    if len(set(names)) == len(names) == count:
        return coefficient, tuple(map(symbol, names))
    if len(set(names)) != 1:
        raise ModelError(f"jump_variable must be one name, or one for each of {count} components, not {names}.")
    marks = tuple(symbol(f"{names[0]}[{j + 1}]") for j in range(count))
    columns = [coefficient.col(j).xreplace({symbol(names[0]): mark}) for j, mark in enumerate(marks)]
    return sympy.ImmutableMatrix.hstack(*columns), marks


def _check_covariates(
    calls: Mapping[sympy.Symbol, sympy.Expr], parts: Mapping[str, sympy.ImmutableMatrix], variables: set[sympy.Symbol]
) -> None:
    for name, call in calls.items():
        if name in variables:
            raise ModelError(f"'{name}' is both a covariate and a state or the jump variable.")
        if any(matrix.has(name) for matrix in parts.values()):
            raise ModelError(f"The covariate '{name}' cannot stand in the law of the jumps.")
        if not any(matrix.has(call) for matrix in parts.values()):
            raise ModelError(f"The covariate '{name}' is in none of the model's formulas.")


def _check_variables(
    parts: Mapping[str, sympy.ImmutableMatrix],
    states: Sequence[sympy.Symbol],
    time: sympy.Symbol,
    marks: Sequence[sympy.Symbol],
    noise: Measure | None,
    is_brownian: bool,
) -> None:
    """Refuse a state, the time or a jump variable in a part of the model where it has no meaning."""
    if taken := {time, *states} & {*marks}:
        raise ModelError(f"The jump variable '{taken.pop()}' is also a state or the time. Rename it by jump_variable.")
    forbidden = {"xinit": {time, *states, *marks}, "measure": {*states, *marks}, "jump": set()}
    if noise is not None and is_brownian:
        forbidden["measure"] -= {*states} - {*parts["measure"][1:]}
    for part, matrix in parts.items():
        if found := matrix.free_symbols & forbidden.get(part, {*marks}):
            variable = min(found, key=str)
            role = "jump variable" if variable in marks else "time" if variable == time else "state"
            raise ModelError(f"{part} cannot depend on the {role} '{variable}'.")
    if noise is not None and time.name in noise.df.parameters:
        raise ModelError(f"The law {noise.df} cannot depend on the time. Put '{time}' in jump_coeff or the intensity.")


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


def _states(state: Names | None, solve: Names | None, count: int) -> tuple[tuple[sympy.Symbol, ...], Aliases]:
    """The state symbols, and the other names by which coefficients may call them."""
    given = [as_names(names, "state_variable") for names in (solve, state) if names is not None]
    fitting = [tuple(symbol(str(name)) for name in names) for names in given if len(names) == count]
    if given and not fitting:
        raise ModelError(f"The model has {count} equation(s) but {len(given[0])} state variable(s): {given[0]}.")
    states = fitting[0] if fitting else tuple(symbol("x" if count == 1 else f"x{i + 1}") for i in range(count))
    if len(set(states)) < count:
        raise ModelError(f"The state variables {[*states]} repeat a name.")
    others = fitting[1] if len(fitting) > 1 else states
    return states, {other: own for other, own in zip(others, states, strict=True) if other not in states}


def _drift_vector(
    drift: sympy.ImmutableMatrix, states: tuple[sympy.Symbol, ...], aliases: Aliases
) -> sympy.ImmutableMatrix:
    sums = sympy.ImmutableMatrix([sympy.Add(*terms) for terms in drift.tolist()])
    if drift.rows == drift.cols > 1 and any(drift) and not drift.has(*states, *aliases):
        product, summed = ([*map(formula_text, column)] for column in (drift * sympy.Matrix(states), sums))
        raise ModelError(
            "drift is a square matrix that is free of the state, which can be read in two ways. For the matrix "
            f"times the state, give {product}. For R's reading, the sum of each row, give {summed}."
        )
    return sums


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
