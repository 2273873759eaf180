"""Least squares, as recipes for `GaussianContrast`. Its `scale` divides the sum of squares."""

import itertools

from pyuima.estimation.formulas import SCALE, Innovation
from pyuima.estimation.gaussian import euler_covariance, euler_residuals
from pyuima.estimation.increments import STEP, change
from pyuima.model.model import Model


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
