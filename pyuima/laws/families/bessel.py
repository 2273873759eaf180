"""The Bessel integral that normalises the generalised inverse Gaussian and hyperbolic laws, in logarithms."""

import numpy as np
from numpy.polynomial.polynomial import polyval

from pyuima.laws.law import Values

#: u_k(p) / p^k of Debye's expansion, as polynomials in p^2 (DLMF 10.41.10).
DEBYE_POLYNOMIALS = (
    np.array([1]),
    np.array([3, -5]) / 24,
    np.array([81, -462, 385]) / 1152,
    np.array([30375, -369603, 765765, -425425]) / 414720,
    np.array([4465125, -94121676, 349922430, -446185740, 185910725]) / 39813120,
)
#: Below this order K overflows only at arguments so small that the first term of its series is exact.
LARGE_ORDER = 40


def log_scaled_bessel_k(order: Values, x: Values) -> np.ndarray:
    """log(K_order(x) e^x), also where K overflows (large orders, tiny x) and where scipy gives up (huge x)."""
    from scipy.special import gammaln, k1e, kve

    order = np.abs(order)
    # The NIG law needs order 1 alone, for which scipy has a routine ten times as fast.
    logs = np.array(np.log(k1e(x) if np.ndim(order) == 0 and order == 1 and np.isrealobj(x) else kve(order, x)))
    if (lost := ~np.isfinite(logs)).any():
        order, x = (np.broadcast_to(values, logs.shape)[lost] for values in (order, x))
        near_zero = gammaln(order) + order * (np.log(2) - np.log(x)) - np.log(2) + x
        logs[lost] = np.where(order + np.abs(x) < LARGE_ORDER, near_zero, debye_expansion(order, x))
    return logs


def debye_expansion(order: np.ndarray, x: np.ndarray) -> np.ndarray:
    """log(K_order(x) e^x) in falling powers of r = sqrt(order^2 + x^2)."""
    size = order + np.abs(x)
    r = size * np.sqrt((order / size) ** 2 + (x / size) ** 2)
    series = sum(polyval((order / r) ** 2, u) * (-1 / r) ** k for k, u in enumerate(DEBYE_POLYNOMIALS))
    return np.log(series * np.sqrt(np.pi / 2 / r)) - order**2 / (r + x) + order * (np.log(order + r) - np.log(x))


def log_scaled_mass(lambda_: Values, delta: Values, gamma: Values) -> np.ndarray:
    """delta gamma + log of the integral over z > 0 of z^(lambda - 1) exp(-(delta^2 / z + gamma^2 z) / 2).

    The integral is 2 (delta / gamma)^lambda K_lambda(delta gamma). Where delta or gamma is 0 it is a gamma function
    or infinite. The term delta gamma is left for the caller to cancel, which keeps the tails exact.
    """
    from scipy.special import gammaln, xlogy

    with np.errstate(all="ignore"):
        product = delta * gamma
        logs = np.log(2) + lambda_ * (np.log(delta) - np.log(gamma)) + log_scaled_bessel_k(lambda_, product)
        if np.all(product != 0):
            return logs
        order, remaining = np.abs(lambda_), np.where(lambda_ > 0, gamma, delta)
        limit = gammaln(order) + order * np.log(2) - 2 * xlogy(order, remaining)
        return np.where(product == 0, limit, logs)
