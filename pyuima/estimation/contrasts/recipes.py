"""The recipes of Gaussian contrasts: a step's residuals and their variances, as formulas.

In least squares the contrast's `scale` divides the sum of squares.
"""

import itertools
from collections.abc import Sequence

from pyuima.codegen.graph import ZERO, Term
from pyuima.estimation.contrasts.formulas import SCALE, Innovation
from pyuima.estimation.contrasts.increments import STEP, at_left_end, change
from pyuima.model.model import Model


def whitened(residuals: Sequence[Term], covariance: Sequence[Sequence[Term]]) -> list[Innovation]:
    """Correlated residuals as independent ones: each less its regression on those before it (LDL')."""
    residuals, rest = list(residuals), [list(row) for row in covariance]
    for k in range(len(residuals)):
        for i in range(k + 1, len(residuals)):
            slope = rest[i][k] / rest[k][k] if rest[i][k] is not ZERO else ZERO
            residuals[i] -= slope * residuals[k]
            for j in range(k + 1, i + 1):
                rest[i][j] -= slope * rest[j][k]
    return [(residual, rest[k][k]) for k, residual in enumerate(residuals)]


def euler_residuals(model: Model) -> list[Term]:
    return [change(i) - STEP * at_left_end(model, drift) for i, drift in enumerate(model.drift)]


def euler_covariance(model: Model) -> list[list[Term]]:
    return [[STEP * at_left_end(model, entry) for entry in row] for row in model.covariance.tolist()]


def euler(model: Model) -> list[Innovation]:
    """dX is normal with mean h a and covariance h S, at the left end of the step."""
    return whitened(euler_residuals(model), euler_covariance(model))


def without_drift(model: Model) -> list[Innovation]:
    """dX is normal with mean 0 and covariance h S: the first of two stages."""
    return whitened([change(i) for i in range(model.equation_number)], euler_covariance(model))


def drift_squares(model: Model) -> list[Innovation]:
    """-|dX - h a|^2 / (2 h), up to a constant."""
    return [(residual, SCALE * STEP) for residual in euler_residuals(model)]


def diffusion_squares(model: Model) -> list[Innovation]:
    """-|dX dX' - h S|^2 / (2 h^2), up to a constant. An entry off the diagonal stands for its mirror image too."""
    covariance = euler_covariance(model)
    return [
        (change(i) * change(j) - covariance[i][j], SCALE * STEP * STEP / (1 if i == j else 2))
        for i, j in itertools.combinations_with_replacement(range(model.equation_number), 2)
    ]
