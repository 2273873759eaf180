"""Recipes for a system whose rough part dX = A dt + B dW drives its smooth part dY = H dt."""

import functools
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import sympy

from pyuima.codegen.graph import Term, as_term, walk
from pyuima.errors import ModelError
from pyuima.estimation.contrasts.formulas import Innovation
from pyuima.estimation.contrasts.increments import STEP, TIME, at_left_end, change, state
from pyuima.estimation.contrasts.recipes import euler_covariance, euler_residuals, whitened
from pyuima.estimation.problem import require_full_rank
from pyuima.model.model import Model
from pyuima.transitions.moments.generator import generator


def rough_and_smooth(model: Model) -> tuple[list[int], list[int]]:
    """The equations with noise, and those without."""
    has_noise = [any(row) for row in model.diffusion.tolist()]
    return [i for i, noisy in enumerate(has_noise) if noisy], [i for i, noisy in enumerate(has_noise) if not noisy]


@functools.lru_cache(maxsize=64)
def require_one_step_noise(model: Model) -> None:
    """Refuse a model unless C and Hx C Hx' are both invertible."""
    noisy, smooth = rough_and_smooth(model)
    if not noisy or not smooth:
        advice = "qmle fits a model in which all have." if noisy else "lse fits a drift alone."
        raise ModelError(f"qmleDegenerate needs some equations with noise and some without. {advice}")
    noise = model.diffusion[noisy, :]
    try:
        require_full_rank(replace(model, diffusion=sympy.ImmutableMatrix(sympy.diag(noise, _coupling(model) * noise))))
    except ModelError:
        raise ModelError(
            "qmleDegenerate needs independent noises in the equations that have one, and each other equation's drift "
            "must depend on those states in a way of its own. lse fits the drift alone."
        ) from None


@functools.lru_cache(maxsize=64)
def rough_first(model: Model) -> Model:
    """The model with A's parameters listed before H's, as R lists the estimates."""
    in_rough = {symbol.name for symbol in model.drift[rough_and_smooth(model)[0], :].free_symbols}
    return _with_drift_names(model, tuple(sorted(model.names_in("drift"), key=lambda name: name not in in_rough)))


def rough_without_drift(model: Model) -> list[Innovation]:
    return _of_rough_part(model, [change(i) for i in range(model.equation_number)])


def rough(model: Model) -> list[Innovation]:
    return _of_rough_part(model, euler_residuals(model))


def whole(model: Model) -> list[Innovation]:
    return _innovations(model, {})


def with_copies(model: Model) -> Model:
    """The model with a second copy of its parameter vector after the first. Only `frozen` uses the copy."""
    return _with_drift_names(model, (*model.names_in("drift"), *(f"frozen {name}" for name in model.names)))


def frozen(model: Model) -> list[Innovation]:
    """`whole` for a model `with_copies`, whose covariance takes the copies and so stays out of the derivatives."""
    parameters, count = [as_term(symbol) for symbol in model.symbols], len(model.symbols) // 2
    return _innovations(model, dict(zip(parameters[:count], parameters[count:], strict=True)))


def _with_drift_names(model: Model, names: tuple[str, ...]) -> Model:
    return replace(model, uses=tuple((dict(model.uses) | {"drift": names}).items()))


def _of_rough_part(model: Model, residuals: list[Term]) -> list[Innovation]:
    noisy, covariance = rough_and_smooth(model)[0], euler_covariance(model)
    return whitened([residuals[i] for i in noisy], [[covariance[i][j] for j in noisy] for i in noisy])


def _coupling(model: Model) -> sympy.ImmutableMatrix:
    """Hx, the derivatives of the smooth drifts in the rough states."""
    noisy, smooth = rough_and_smooth(model)
    return model.drift[smooth, :].jacobian([model.states[i] for i in noisy])


def _innovations(model: Model, copies: Mapping[Term, Term]) -> list[Innovation]:
    """Given X's residual r, Y's is normal with mean h Hx r / 2 and covariance h^3 Hx C Hx' / 12."""
    noisy, smooth = rough_and_smooth(model)
    left_end = {as_term(model.time): TIME} | {as_term(symbol): state(i) for i, symbol in enumerate(model.states)}
    residuals = np.array(euler_residuals(model))
    covariance = np.array([[_renamed(euler_covariance(model)[i][j], copies) for j in noisy] for i in noisy])
    coupling = np.array([[_renamed(at_left_end(model, e), copies) for e in row] for row in _coupling(model).tolist()])
    bends = np.array([_renamed(generator(model)(model.drift[i]), left_end) for i in smooth])
    rest = residuals[smooth] - (bends * STEP + coupling @ residuals[noisy]) * (STEP / 2)
    rest_covariance = coupling @ covariance @ coupling.T * (STEP * STEP / 12)
    return [
        *whitened(residuals[noisy].tolist(), covariance.tolist()),
        *whitened(rest.tolist(), rest_covariance.tolist()),
    ]


def _renamed(root: Term, variables: Mapping[Term, Term]) -> Term:
    done = dict(variables)
    for term in walk([root], stop=variables.__contains__):
        done[term] = Term(term.operation, tuple(done[operand] for operand in term.operands), term.label)
    return done[root]
