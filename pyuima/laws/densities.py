"""R yuima's densities by name. Univariate parameters may be arrays, which are broadcast against `x`."""

import numpy as np
from numpy.typing import ArrayLike

from pyuima.errors import ParameterError
from pyuima.laws.law import Values
from pyuima.laws.methods import as_points
from pyuima.laws.table import Family
from pyuima.numerics.blocks import CACHED
from pyuima.numerics.threads import thread_map
from pyuima.rlang.arguments import r_function


def densities(name: str, x: ArrayLike, **arguments: Values) -> np.ndarray:
    if arguments.get("Lambda") is None:
        shapes = {key: np.shape(value) for key, value in {"x": x, **arguments}.items() if np.ndim(value)}
        try:
            np.broadcast_shapes(*shapes.values())
        except ValueError:
            raise ParameterError(f"{name}: the shapes of the arguments do not fit together: {shapes}.") from None
    law = Family(name).law(**arguments)
    points = as_points(law, x, "x")
    if points.ndim != 1 or len(points) <= CACHED or any(map(np.ndim, arguments.values())):
        return np.exp(law.log_density(points))
    blocks = np.array_split(points, 2 * len(points) // CACHED)
    return np.concatenate(thread_map(lambda block: np.exp(law.log_density(block)), blocks))


@r_function()
def dIG(x: ArrayLike, delta: ArrayLike, gamma: ArrayLike) -> np.ndarray:
    """The inverse Gaussian density, delta (2 pi x^3)^(-1/2) exp(-(delta - gamma x)^2 / (2 x)) for x > 0.

    Args:
        x: The points.
        delta: The scale, above 0.
        gamma: The rate, at least 0.

    Returns:
        The density at each point.

    Example:
        >>> round(float(dIG(1, 2, 1)), 4)
        0.4839
    """
    return densities("dIG", x, delta=delta, gamma=gamma)


@r_function()
def dGIG(x: ArrayLike, lambda_: ArrayLike, delta: ArrayLike, gamma: ArrayLike) -> np.ndarray:
    """The generalised inverse Gaussian density, proportional to x^(lambda - 1) exp(-(delta^2 / x + gamma^2 x) / 2).

    delta may be 0 if lambda > 0 (a gamma law), and gamma may be 0 if lambda < 0 (an inverse gamma law).

    Args:
        x: The points.
        lambda_: The index.
        delta: The scale, at least 0.
        gamma: The rate, at least 0.

    Returns:
        The density at each point.

    Example:
        >>> round(float(dGIG(1, 2, 0, 2)), 4)
        0.5413
    """
    return densities("dGIG", x, lambda_=lambda_, delta=delta, gamma=gamma)


@r_function()
def dGH(
    x: ArrayLike,
    lambda_: ArrayLike,
    alpha: ArrayLike,
    beta: ArrayLike,
    delta: ArrayLike,
    mu: ArrayLike,
    Lambda: ArrayLike | None = None,
) -> np.ndarray:
    """The density of the law of `rGH`.

    Args:
        x: The points. In d dimensions, one of length d, or d x n.
        lambda_: The index of the mixing law.
        alpha: The steepness of the tails.
        beta: The asymmetry.
        delta: The scale.
        mu: The location.
        Lambda: For d dimensions, a d x d positive definite matrix of determinant 1. `beta` and `mu` are then vectors.

    Returns:
        The density at each point.

    Example:
        >>> round(float(dGH(3, 1, 2, 0, 1, 3)), 4)
        0.4838
    """
    return densities("dGH", x, lambda_=lambda_, alpha=alpha, beta=beta, delta=delta, mu=mu, Lambda=Lambda)


@r_function()
def dNIG(
    x: ArrayLike, alpha: ArrayLike, beta: ArrayLike, delta: ArrayLike, mu: ArrayLike, Lambda: ArrayLike | None = None
) -> np.ndarray:
    """The normal inverse Gaussian density: `dGH` with lambda = -1/2.

    Args:
        x: The points. In d dimensions, one of length d, or d x n.
        alpha: The steepness of the tails.
        beta: The asymmetry.
        delta: The scale.
        mu: The location.
        Lambda: For d dimensions, a d x d positive definite matrix of determinant 1. `beta` and `mu` are then vectors.

    Returns:
        The density at each point.

    Example:
        >>> round(float(dNIG(3, 2, 0, 1, 3)), 4)
        0.6579
    """
    return densities("dNIG", x, alpha=alpha, beta=beta, delta=delta, mu=mu, Lambda=Lambda)


@r_function()
def dvgamma(
    x: ArrayLike, lambda_: ArrayLike, alpha: ArrayLike, beta: ArrayLike, mu: ArrayLike, Lambda: ArrayLike | None = None
) -> np.ndarray:
    """The variance gamma density: `dGH` with delta = 0. At `mu` it is finite if lambda > d / 2.

    Args:
        x: The points. In d dimensions, one of length d, or d x n.
        lambda_: The shape of the mixing gamma law.
        alpha: The steepness of the tails.
        beta: The asymmetry.
        mu: The location.
        Lambda: For d dimensions, a d x d positive definite matrix of determinant 1. `beta` and `mu` are then vectors.

    Returns:
        The density at each point.

    Example:
        >>> round(float(dvgamma(4, 1, 2, 0, 3)), 4)
        0.1353
    """
    return densities("dvgamma", x, lambda_=lambda_, alpha=alpha, beta=beta, mu=mu, Lambda=Lambda)


@r_function()
def dbgamma(
    x: ArrayLike, delta_plus: ArrayLike, gamma_plus: ArrayLike, delta_minus: ArrayLike, gamma_minus: ArrayLike
) -> np.ndarray:
    """The density of the law of `rbgamma`. At 0 it is finite if the shapes add up to more than 1.

    Args:
        x: The points.
        delta_plus: The shape of the positive part.
        gamma_plus: Its rate.
        delta_minus: The shape of the negative part.
        gamma_minus: Its rate.

    Returns:
        The density at each point.

    Example:
        >>> round(float(dbgamma(0, 1, 0.5, 1, 1)), 4)
        0.3333
    """
    return densities(
        "dbgamma", x, delta_plus=delta_plus, gamma_plus=gamma_plus, delta_minus=delta_minus, gamma_minus=gamma_minus
    )


@r_function()
def dconst(x: ArrayLike, k: ArrayLike = 1) -> np.ndarray:
    """1 where `x` is `k`, to within rounding, and 0 elsewhere.

    Args:
        x: The points.
        k: The value.

    Returns:
        The density at each point.

    Example:
        >>> dconst([1, 2], 2)
        array([0., 1.])
    """
    return densities("dconst", x, k=k)
