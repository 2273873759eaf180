"""A model's jumps as numbers: how often they come, their law, and the size of the one behind a move of the state."""

import functools
from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.errors import ModelError
from pyuima.estimation.contrasts.increments import Increments
from pyuima.laws.law import Law
from pyuima.model.measure import Measure
from pyuima.model.model import Model

MOST_NEWTON_STEPS = 40
#: Where the two-point Gauss rule looks within a step.
GAUSS_SHARES = 0.5 + np.array([[-0.5], [0.5]]) / 3**0.5


def measure_of(model: Model) -> Measure:
    if model.measure is None:
        raise ModelError("The model has no jumps: give setModel a jump_coeff and a measure, or use qmle.")
    return model.measure


def law_at(model: Model, theta: Array) -> Law:
    return measure_of(model).df.at(dict(zip(model.names, theta, strict=True)))


def require_one_size_each(model: Model) -> None:
    if len(model.marks) != model.equation_number:
        raise ModelError(
            f"A jump has {len(model.marks)} component(s) and the state {model.equation_number}, so its size cannot be "
            "read from the data: jump_coeff must be a square matrix."
        )


def is_monotone(model: Model, theta: Array, state: Array, time: float) -> bool:
    """Whether no two sizes make one move from this state, as they do for z^2."""
    if model.equation_number > 1 or model.jump_factor is not None:
        return True
    slopes = move_function(model)(state, [time], [[-3, -0.3, 0.3, 3]], theta)[1]
    return not ((slopes < 0).any() and (slopes > 0).any())


@functools.lru_cache(maxsize=64)
def may_never_vanish(model: Model) -> bool:
    """Whether one equation's move is curved in z and is not 0 at z = 0, as exp(z) is."""
    (move,), (mark,) = model.jump, model.marks
    return bool(move.subs(mark, 0) != 0 and move.diff(mark).has(mark))


def intensity(model: Model, theta: Array, states: Array, times: Array | float) -> Array:
    """Jumps per unit time at `states`, (equation, ...); one number if that is constant. NaN where it is negative."""
    uses_state, uses_time = rate_varies(model)
    (rates,) = intensity_function(model)(
        states if uses_state else np.zeros(len(states)), [times if uses_time else 0], theta
    )
    return np.where(rates >= 0, rates, np.nan)


def expected_jumps(model: Model, theta: Array, states: Array, times: Array, lengths: Array | float) -> Array:
    """The integral of the intensity over steps that keep their states; one number if that is the same for all."""
    if not rate_varies(model)[1]:
        return intensity(model, theta, states, 0.0) * lengths
    return intensity(model, theta, states, times + GAUSS_SHARES * lengths).mean(axis=0) * lengths


def jumps_in(model: Model, theta: Array, increments: Increments) -> Array:
    return expected_jumps(model, theta, increments.states, increments.times, increments.steps)


def rhythm_parameters(model: Model) -> frozenset[int]:
    """The parameters of an intensity that varies in time: a likelihood may have several maxima in them."""
    used = model.jump_rate.free_symbols if rate_varies(model)[1] else ()
    return frozenset(position for position, symbol in enumerate(model.symbols) if symbol in used)


@np.errstate(all="ignore")
def jump_sizes(model: Model, theta: Array, states: Array, times: Array | float, moves: Array) -> tuple[Array, Array]:
    """The sizes z, (component, step), of the jumps that make `moves`, and the determinants |d move / dz|.

    Newton's method needs one step where the move is linear in z. A move that no size makes has size NaN.
    """
    function, d = move_function(model), len(moves)
    sizes = np.zeros_like(moves)
    for _ in range(MOST_NEWTON_STEPS):
        values = function(states, [times], sizes, theta)
        change, determinants = _solve(values[d:].reshape(d, d, -1), moves - values[:d])
        if model.jump_factor is not None:
            return change, determinants
        # A slope may vanish at 0, and a first step may overshoot far: neither is followed beyond the size so far.
        sizes = sizes + change.clip(-1 - abs(sizes), 1 + abs(sizes))
        if not (unsettled := abs(change) > 1e-13 * (1 + abs(sizes))).any():
            break
    return np.where(unsettled, np.nan, sizes), determinants


def as_points(sizes: Array) -> Array:
    """An array (component, step) in the shape that a law takes."""
    return sizes[0] if len(sizes) == 1 else sizes.T


def _solve(matrices: Array, right: Array) -> tuple[Array, Array]:
    if len(right) == 1:
        return right / matrices[0], abs(matrices[0, 0])
    stack = matrices.transpose(2, 0, 1)
    determinants = abs(np.linalg.det(stack))
    regular, solutions = determinants > 0, np.full_like(right, np.nan)
    solutions[:, regular] = np.linalg.solve(stack[regular], right.T[regular, :, None])[..., 0].T
    return solutions, determinants


@functools.lru_cache(maxsize=64)
def rate_varies(model: Model) -> tuple[bool, bool]:
    """Whether the intensity depends on the state, and whether on the time."""
    return model.jump_rate.has(*model.states), model.jump_rate.has(model.time)


@functools.lru_cache(maxsize=64)
def intensity_function(model: Model) -> Callable[..., Array]:
    return array_function([model.states, [model.time], model.symbols], [model.jump_rate])


@functools.lru_cache(maxsize=64)
def move_function(model: Model) -> Callable[..., Array]:
    """(states, [time], sizes, parameters) -> the moves, and then their derivatives by the sizes."""
    formulas = [*model.jump, *model.jump.jacobian(model.marks)]
    return array_function([model.states, [model.time], model.marks, model.symbols], formulas)
