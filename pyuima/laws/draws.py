"""R yuima's samplers by name. As in R, `x` is the number of draws, and univariate parameters are recycled."""

import numpy as np
from numpy.typing import ArrayLike

from pyuima.laws.samplers import draws
from pyuima.rlang.arguments import r_function


@r_function()
def rIG(x: int, delta: ArrayLike, gamma: ArrayLike) -> np.ndarray:
    """Inverse Gaussian draws, of mean delta / gamma and variance delta / gamma^3: GIG with lambda = -1/2.

    Args:
        x: The number of draws.
        delta: The scale, above 0.
        gamma: The rate, at least 0.

    Returns:
        An array of the draws.

    Example:
        >>> set_seed(1)
        >>> round(float(rIG(20_000, 2, 1).mean()), 1)
        2.0
    """
    return draws("rIG", x, delta=delta, gamma=gamma)


@r_function()
def rGIG(x: int, lambda_: ArrayLike, delta: ArrayLike, gamma: ArrayLike) -> np.ndarray:
    """Draws from the generalised inverse Gaussian law: see `dGIG`.

    Args:
        x: The number of draws.
        lambda_: The index.
        delta: The scale, at least 0.
        gamma: The rate, at least 0.

    Returns:
        An array of the draws.

    Example:
        >>> set_seed(1)
        >>> round(float(rGIG(20_000, 2, 0, 2).mean()), 1)
        1.0
    """
    return draws("rGIG", x, lambda_=lambda_, delta=delta, gamma=gamma)


@r_function()
def rGH(
    x: int,
    lambda_: ArrayLike,
    alpha: ArrayLike,
    beta: ArrayLike,
    delta: ArrayLike,
    mu: ArrayLike,
    Lambda: ArrayLike | None = None,
) -> np.ndarray:
    """Generalised hyperbolic draws: mu + Z Lambda beta + sqrt(Z) Lambda^(1/2) N (Barndorff-Nielsen, 1977).

    N is standard normal, and Z is GIG(lambda, delta, gamma) with gamma^2 = alpha^2 - beta' Lambda beta. delta may be 0
    if lambda > 0, and gamma if lambda < 0.

    Args:
        x: The number of draws.
        lambda_: The index of the mixing law.
        alpha: The steepness of the tails.
        beta: The asymmetry.
        delta: The scale.
        mu: The location.
        Lambda: For d dimensions, a d x d positive definite matrix of determinant 1. `beta` and `mu` are then vectors.

    Returns:
        An array of the draws, or in d dimensions d x n.

    Example:
        >>> set_seed(1)
        >>> round(float(rGH(20_000, 1, 2, 0, 1, 3).mean()), 1)
        3.0
    """
    return draws("rGH", x, lambda_=lambda_, alpha=alpha, beta=beta, delta=delta, mu=mu, Lambda=Lambda)


@r_function()
def rNIG(
    x: int, alpha: ArrayLike, beta: ArrayLike, delta: ArrayLike, mu: ArrayLike, Lambda: ArrayLike | None = None
) -> np.ndarray:
    """Normal inverse Gaussian draws: `rGH` with lambda = -1/2. It needs delta > 0 and alpha >= |beta|.

    Args:
        x: The number of draws.
        alpha: The steepness of the tails.
        beta: The asymmetry.
        delta: The scale.
        mu: The location.
        Lambda: For d dimensions, a d x d positive definite matrix of determinant 1. `beta` and `mu` are then vectors.

    Returns:
        An array of the draws, or in d dimensions d x n.

    Example:
        >>> set_seed(1)
        >>> round(float(rNIG(20_000, 2, 0, 1, 3).mean()), 1)
        3.0
    """
    return draws("rNIG", x, alpha=alpha, beta=beta, delta=delta, mu=mu, Lambda=Lambda)


@r_function()
def rvgamma(
    x: int, lambda_: ArrayLike, alpha: ArrayLike, beta: ArrayLike, mu: ArrayLike, Lambda: ArrayLike | None = None
) -> np.ndarray:
    """Variance gamma draws: `rGH` with delta = 0. It needs lambda > 0 and alpha > |beta|.

    Args:
        x: The number of draws.
        lambda_: The shape of the mixing gamma law.
        alpha: The steepness of the tails.
        beta: The asymmetry.
        mu: The location.
        Lambda: For d dimensions, a d x d positive definite matrix of determinant 1. `beta` and `mu` are then vectors.

    Returns:
        An array of the draws, or in d dimensions d x n.

    Example:
        >>> set_seed(1)
        >>> round(float(rvgamma(20_000, 1, 2, 0, 3).mean()), 1)
        3.0
    """
    return draws("rvgamma", x, lambda_=lambda_, alpha=alpha, beta=beta, mu=mu, Lambda=Lambda)


@r_function()
def rbgamma(
    x: int, delta_plus: ArrayLike, gamma_plus: ArrayLike, delta_minus: ArrayLike, gamma_minus: ArrayLike
) -> np.ndarray:
    """Bilateral gamma draws: the difference of two gamma variables, of shapes delta and rates gamma.

    Args:
        x: The number of draws.
        delta_plus: The shape of the positive part.
        gamma_plus: Its rate.
        delta_minus: The shape of the negative part.
        gamma_minus: Its rate.

    Returns:
        An array of the draws.

    Example:
        >>> set_seed(1)
        >>> round(float(rbgamma(20_000, 1, 0.5, 1, 1).mean()), 1)
        1.0
    """
    return draws(
        "rbgamma", x, delta_plus=delta_plus, gamma_plus=gamma_plus, delta_minus=delta_minus, gamma_minus=gamma_minus
    )


@r_function()
def rstable(x: int, alpha: ArrayLike, beta: ArrayLike, sigma: ArrayLike, gamma: ArrayLike) -> np.ndarray:
    """Stable draws.

    The characteristic function is exp(i u gamma - |sigma u|^alpha (1 - i beta sign(u) w)), where w is
    tan(pi alpha / 2), or -(2 / pi) log|u| if alpha = 1: the parametrisation of Samorodnitsky and Taqqu.

    Args:
        x: The number of draws.
        alpha: The index, in (0, 2].
        beta: The skewness, in [-1, 1].
        sigma: The scale.
        gamma: The location.

    Returns:
        An array of the draws.

    Example:
        >>> set_seed(1)
        >>> round(float(rstable(20_000, 1.8, 0, 1, 3).mean()), 1)
        3.0
    """
    return draws("rstable", x, alpha=alpha, beta=beta, sigma=sigma, gamma=gamma)


@r_function()
def rpts(x: int, alpha: ArrayLike, a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Positive tempered stable draws, with Lévy density a z^(-1 - alpha) exp(-b z) and 0 < alpha < 1.

    The draws are exact, and their cost is bounded over all parameters.

    Args:
        x: The number of draws.
        alpha: The index, in (0, 1).
        a: The intensity, above 0.
        b: The rate of tempering, above 0.

    Returns:
        An array of the draws.

    Example:
        >>> set_seed(1)
        >>> round(float(rpts(20_000, 0.5, 1, np.pi).mean()), 1)
        1.0
    """
    return draws("rpts", x, alpha=alpha, a=a, b=b)


@r_function()
def rnts(
    x: int,
    alpha: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    beta: ArrayLike,
    mu: ArrayLike,
    Lambda: ArrayLike | None = None,
) -> np.ndarray:
    """Normal tempered stable draws: the mixture of `rGH` with Z from `rpts(x, alpha, a, b)`.

    Args:
        x: The number of draws.
        alpha: The index, in (0, 1).
        a: The intensity, above 0.
        b: The rate of tempering, above 0.
        beta: The asymmetry.
        mu: The location.
        Lambda: For d dimensions, a d x d positive definite matrix of determinant 1. `beta` and `mu` are then vectors.

    Returns:
        An array of the draws, or in d dimensions d x n.

    Example:
        >>> set_seed(1)
        >>> round(float(rnts(20_000, 0.5, 1, 1, 0, 3).mean()), 1)
        3.0
    """
    return draws("rnts", x, alpha=alpha, a=a, b=b, beta=beta, mu=mu, Lambda=Lambda)


@r_function()
def rconst(n: int, k: ArrayLike = 1) -> np.ndarray:
    """`n` copies of `k`: the jumps of a plain Poisson process.

    Args:
        n: The number of draws.
        k: The value.

    Returns:
        An array of the draws.

    Example:
        >>> rconst(3, 2)
        array([2., 2., 2.])
    """
    return draws("rconst", n, k=k)
