"""`Diagnostic_Cogarch`: whether the variance is stationary and positive."""

import math
from dataclasses import dataclass

import numpy as np

from pyuima.arrays import Array
from pyuima.display.result import Result
from pyuima.errors import InputError
from pyuima.estimation.fit import Fit
from pyuima.families.cogarch.coefficients import Coefficients, Layout
from pyuima.families.cogarch.model import Cogarch
from pyuima.families.companion.arguments import model_and_values
from pyuima.families.companion.matrices import companion
from pyuima.inputs import Matrix, ParameterValues
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_array, finite_number


@dataclass(frozen=True, eq=False, repr=False)
class CogarchDiagnostic(Result):
    """Made by `Diagnostic_Cogarch`. The means are NaN unless `stationary` is True."""

    meanVarianceProc: float
    meanStateVariable: Array
    stationary: bool
    positivity: bool

    @property
    def verdict(self) -> str:
        if self.positivity:
            return f"The variance is positive, and {'is stationary' if self.stationary else 'has no stationary mean'}."
        return f"The variance can turn negative. It is {'' if self.stationary else 'not known to be '}stationary."


def diagnostic(coefficients: Coefficients, mu: float = 1.0, basis: Array | None = None) -> CogarchDiagnostic:
    is_positive = bool(coefficients.is_positive()[0])
    if not (coefficients.has_mean(mu)[0] and (is_positive or _is_contracting(coefficients, mu, basis))):
        return CogarchDiagnostic(math.nan, coefficients.weights[0] * math.nan, False, is_positive)
    return CogarchDiagnostic(float(coefficients.means(mu)[0][0]), coefficients.mean_state(mu)[0], True, is_positive)


def _is_contracting(coefficients: Coefficients, mu: float, basis: Array | None) -> bool:
    """The sufficient condition mu |P^-1 e a' P| < -(the largest real part of B's eigenvalues)."""
    roots = np.linalg.eigvals(companion(coefficients.polynomial[0]))
    vectors = np.vander(roots, increasing=True).T if basis is None else basis
    if np.linalg.matrix_rank(vectors) < len(roots):
        return False
    norm = np.linalg.norm(np.linalg.inv(vectors)[:, -1]) * np.linalg.norm(coefficients.weights[0] @ vectors)
    return bool(mu * norm < -roots.real.max())


@r_function()
def Diagnostic_Cogarch(
    yuima_cogarch: Model | Yuima | Fit,
    param: ParameterValues | None = None,
    matrixS: Matrix | None = None,
    mu: float = 1,
    display: bool = True,
) -> CogarchDiagnostic:
    """Whether a COGARCH model's variance is positive, and whether it is stationary with a finite mean.

    It is positive if a0 > 0 and a' exp(B t) e is never negative. It is then stationary exactly if B is stable and
    mu a1 < bq. For a model that is not positive there is only a sufficient condition.

    Args:
        yuima_cogarch: A COGARCH model, a yuima object that holds one, or a fit.
        param: The coefficients by name. For a fit, those that are to overrule its estimates.
        matrixS: The matrix that diagonalises B in the sufficient condition. By default it is Vandermonde's.
        mu: The variance of the noise per unit time.
        display: Whether to print the verdict.

    Returns:
        The means `meanVarianceProc` of V and `meanStateVariable` of Y, and `stationary` and `positivity`.

    Example:
        >>> Diagnostic_Cogarch(setCogarch(1, 1), dict(a0=1, a1=0.25, b1=0.5)).meanVarianceProc
        The variance is positive, and is stationary.
        2.0
    """
    model, values = model_and_values(yuima_cogarch, param, Cogarch, "Diagnostic_Cogarch")
    basis, q = None if matrixS is None else np.atleast_2d(matrixS), model.info.q
    if basis is not None and finite_array(abs(basis), "matrixS").shape != (q, q):
        raise InputError(f"matrixS must be a {q} x {q} matrix, as B is.")
    result = diagnostic(
        Layout(model.info, model.own_names)(values[None]), finite_number(mu, "mu", positive=True), basis
    )
    if display:
        print(result.verdict)
    return result
