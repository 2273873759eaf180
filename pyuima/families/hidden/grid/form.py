"""The models that a grid can filter: one hidden state X that moves by itself, and at most one observed state Y.

The coefficients of Y, or of its logarithm, must depend on X alone. Its noise is then split into a part that X shares
and an independent one:

    dY = leverage(X) o dX + rest(X) dt + sqrt(variance(X)) dV.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import sympy
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.families.family import family_of
from pyuima.model.hidden import HiddenModel
from pyuima.model.model import Model
from pyuima.numerics.quadrature import legendre_rule
from pyuima.transitions.diffusion import Generated

#: The most relative standard deviation that the variance of a step is given around its mean.
MOST_SCATTER = 0.8
GAUSS_POINTS = 6


class GridForm(NamedTuple):
    """The functions take `[x]` and the model's parameters."""

    #: The equation of the hidden state. It takes the first of the parameters, as `HiddenModel.process` does.
    hidden: Model
    #: The positions of the parameters that it depends on.
    positions: tuple[int, ...]
    #: Its drift and its squared diffusion, and their slopes.
    motion: Callable[..., Array]
    #: Of Y: its drift and squared diffusion, and the leverage; then `rest` and `variance`, each with its squared
    #: slope and its second derivative in the coordinate in which X has unit diffusion.
    moves: Callable[..., Array] | None = None
    leverage: Callable[..., Array] | None = None
    is_logged: bool = False


@functools.lru_cache(maxsize=64)
def grid_form(model: HiddenModel) -> GridForm | None:
    if len(model.hidden) != 1 or len(model.observed) > 1 or model.xinit.has(model.time):
        return None
    (i,), groups = model.hidden, [[model.states[model.hidden[0]]], model.symbols]
    x, others = model.states[i], {model.time, *model.states} - {model.states[i]}
    drift, square = model.drift[i], sympy.factor_terms(sympy.expand_mul(model.covariance[i, i]))
    if square == 0 or (drift.free_symbols | model.diffusion[i, :].free_symbols) & others:
        return None
    equation = replace(
        model.process,
        drift=model.drift[[i], :],
        diffusion=model.diffusion[i, :],
        xinit=model.xinit[[i], :],
        states=(x,),
    )
    positions = tuple(k for k, own in enumerate(model.symbols) if drift.has(own) or square.has(own))
    form = GridForm(equation, positions, array_function(groups, [drift, square, drift.diff(x), square.diff(x)]))
    if not model.observed:
        return form
    y, own = model.states[j := model.observed[0]], (model.drift[j], model.covariance[j, j], model.covariance[i, j])
    is_logged = any(part.has(y) for part in own)
    logged = (own[0] / y - own[1] / y**2 / 2, own[1] / y**2, own[2] / y)
    pace, total, shared = map(sympy.expand_mul, logged if is_logged else own)
    if any(part.free_symbols & others for part in (pace, total, shared)):
        return None
    leverage = sympy.powsimp(shared / square)
    if (variance := sympy.expand_mul(total - leverage * shared)) == 0:
        return None
    formulas = [pace, total, leverage]
    for part in (pace - leverage * drift - leverage.diff(x) * square / 2, variance):
        slope = part.diff(x)
        formulas += [part, square * slope**2, square * slope.diff(x) + square.diff(x) * slope / 2]
    return form._replace(
        moves=array_function(groups, formulas), leverage=array_function(groups, [leverage]), is_logged=is_logged
    )


def form_of(model: HiddenModel) -> GridForm:
    """Of a model that is known to have one."""
    return cast(GridForm, grid_form(model))


@functools.lru_cache(maxsize=64)
def hidden_transition(hidden: Model, is_positive: bool) -> tuple[Generated, bool]:
    """The transition, and whether it is that of the logarithm, in which the series for short steps reaches further."""
    family, (x,) = family_of(hidden), hidden.states
    if is_logged := is_positive and family.best_scheme(hidden) != "exact":
        parts = (hidden.drift / x - hidden.covariance / x**2 / 2, hidden.diffusion / x)
        drift, diffusion = (part.applyfunc(sympy.expand_mul).xreplace({x: sympy.exp(x)}) for part in parts)
        hidden = replace(hidden, drift=drift, diffusion=diffusion.applyfunc(sympy.powsimp))
    return cast(Generated, family.transition(hidden)), is_logged


def move_laws(
    form: GridForm, theta: Array, x: Array, pairs: Sequence[NDArray[np.intp]], length: float
) -> tuple[Array, ...]:
    """The law of Y's increment given that X went between each pair of the states `x`.

    It is normal given the whole path of X, with a mean and a variance that are integrals along it. Their moments are
    those under a Brownian bridge, which is right to second order in the step. Returns the mean, and two variances whose
    normal laws, mixed equally, have the increment's variance and kurtosis.
    """
    assert form.moves is not None
    assert form.leverage is not None
    start, end, rule = x[pairs[0]], x[pairs[1]], legendre_rule(GAUSS_POINTS)
    rest, variance = np.split(form.moves([x], theta)[3:, np.array(pairs)].mean(axis=1), 2)
    noise = np.sqrt(form.motion([x], theta)[1])[np.array(pairs)].mean(axis=0)
    bulge = (length - ((end - start) / noise) ** 2) / 12
    points = (start + end) / 2 + (end - start) / 2 * rule.nodes[:, None]
    mean = rule.weights @ form.leverage([points], theta)[0] * (end - start) / 2 + length * (rest[0] + rest[2] * bulge)
    usual = np.maximum(variance[0] + variance[2] * bulge, variance[0] / 3)
    scatter = np.sqrt(variance[1] * length / 12 + (variance[2] * length) ** 2 / 180)
    scatter, usual = scatter / np.hypot(1, scatter / usual / MOST_SCATTER), usual + rest[1] * length**2 / 12
    return mean, length * (usual - scatter), length * (usual + scatter)
