"""R yuima's samplers and densities by name. As in R, `x` is the number of draws in a sampler.

Univariate parameters may be arrays: a sampler recycles them, and a density broadcasts them against `x`.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyuima.errors import ParameterError
from pyuima.laws.law import Law
from pyuima.laws.methods import as_points
from pyuima.laws.table import Family
from pyuima.numerics.threads import thread_map
from pyuima.rlang.arguments import r_function
from pyuima.rlang.random import draw_count, generator, recycled

#: The draws that a thread makes at a time: few enough for their temporaries to stay in the processor's cache.
BLOCK = 1 << 16


def draws(name: str, n: int, **arguments: Any) -> np.ndarray:
    count = draw_count(n)
    if arguments.get("Lambda") is None:
        given = {key: value for key, value in arguments.items() if key != "Lambda"}
        arguments = {key: recycled(value, count, f"{name}: {key.rstrip('_')}") for key, value in given.items()}
    law = Family(name).law(**arguments)
    varies = any(map(np.ndim, arguments.values()))
    return law.sample(count).T if varies or count < 2 * BLOCK else in_blocks(law, count)


def in_blocks(law: Law, count: int) -> np.ndarray:
    """Draws of one univariate law on all cores. Each block has its own stream, so any number gives the same."""
    values = np.empty(count)
    blocks = np.array_split(values, count // BLOCK)

    streams = generator().spawn(len(blocks))

    def fill(i: int) -> None:
        blocks[i][:] = law.draw(streams[i], len(blocks[i]))

    thread_map(fill, range(len(blocks)))
    return values


def densities(name: str, x: ArrayLike, **arguments: Any) -> np.ndarray:
    if arguments.get("Lambda") is None:
        shapes = {key: np.shape(value) for key, value in {"x": x, **arguments}.items() if np.ndim(value)}
        try:
            np.broadcast_shapes(*shapes.values())
        except ValueError:
            raise ParameterError(f"{name}: the shapes of the arguments do not fit together: {shapes}.") from None
    law = Family(name).law(**arguments)
    return np.exp(law.log_density(as_points(law, x, "x")))


@r_function()
def rIG(x: int, delta: ArrayLike, gamma: ArrayLike) -> np.ndarray:
    """Inverse Gaussian draws, of mean delta / gamma and variance delta / gamma^3: GIG with lambda = -1/2."""
    return draws("rIG", x, delta=delta, gamma=gamma)


@r_function()
def dIG(x: ArrayLike, delta: ArrayLike, gamma: ArrayLike) -> np.ndarray:
    """The inverse Gaussian density, delta (2 pi x^3)^(-1/2) exp(-(delta - gamma x)^2 / (2 x)) for x > 0."""
    return densities("dIG", x, delta=delta, gamma=gamma)


@r_function()
def rGIG(x: int, lambda_: ArrayLike, delta: ArrayLike, gamma: ArrayLike) -> np.ndarray:
    """Draws from the generalised inverse Gaussian law: see `dGIG`."""
    return draws("rGIG", x, lambda_=lambda_, delta=delta, gamma=gamma)


@r_function()
def dGIG(x: ArrayLike, lambda_: ArrayLike, delta: ArrayLike, gamma: ArrayLike) -> np.ndarray:
    """The generalised inverse Gaussian density, proportional to x^(lambda - 1) exp(-(delta^2 / x + gamma^2 x) / 2).

    delta may be 0 if lambda > 0 (a gamma law), and gamma may be 0 if lambda < 0 (an inverse gamma law).
    """
    return densities("dGIG", x, lambda_=lambda_, delta=delta, gamma=gamma)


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
    """Generalised hyperbolic draws: mu + Z Lambda beta + sqrt(Z) Lambda^(1/2) N, where N is standard normal and
    Z is GIG(lambda, delta, gamma) with gamma^2 = alpha^2 - beta' Lambda beta.

    With `Lambda`, a d x d positive definite matrix of determinant 1, `beta` and `mu` are vectors and the result is
    d x n. delta may be 0 if lambda > 0, and gamma if lambda < 0. Barndorff-Nielsen (1977).
    """
    return draws("rGH", x, lambda_=lambda_, alpha=alpha, beta=beta, delta=delta, mu=mu, Lambda=Lambda)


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
    """The density of the law of `rGH`. With `Lambda`, `x` is one point of length d, or d x n."""
    return densities("dGH", x, lambda_=lambda_, alpha=alpha, beta=beta, delta=delta, mu=mu, Lambda=Lambda)


@r_function()
def rNIG(
    x: int, alpha: ArrayLike, beta: ArrayLike, delta: ArrayLike, mu: ArrayLike, Lambda: ArrayLike | None = None
) -> np.ndarray:
    """Normal inverse Gaussian draws: `rGH` with lambda = -1/2. It needs delta > 0 and alpha >= |beta|."""
    return draws("rNIG", x, alpha=alpha, beta=beta, delta=delta, mu=mu, Lambda=Lambda)


@r_function()
def dNIG(
    x: ArrayLike, alpha: ArrayLike, beta: ArrayLike, delta: ArrayLike, mu: ArrayLike, Lambda: ArrayLike | None = None
) -> np.ndarray:
    """The normal inverse Gaussian density: `dGH` with lambda = -1/2."""
    return densities("dNIG", x, alpha=alpha, beta=beta, delta=delta, mu=mu, Lambda=Lambda)


@r_function()
def rvgamma(
    x: int, lambda_: ArrayLike, alpha: ArrayLike, beta: ArrayLike, mu: ArrayLike, Lambda: ArrayLike | None = None
) -> np.ndarray:
    """Variance gamma draws: `rGH` with delta = 0. It needs lambda > 0 and alpha > |beta|."""
    return draws("rvgamma", x, lambda_=lambda_, alpha=alpha, beta=beta, mu=mu, Lambda=Lambda)


@r_function()
def dvgamma(
    x: ArrayLike, lambda_: ArrayLike, alpha: ArrayLike, beta: ArrayLike, mu: ArrayLike, Lambda: ArrayLike | None = None
) -> np.ndarray:
    """The variance gamma density: `dGH` with delta = 0. At `mu` it is finite if lambda > d / 2."""
    return densities("dvgamma", x, lambda_=lambda_, alpha=alpha, beta=beta, mu=mu, Lambda=Lambda)


@r_function()
def rbgamma(
    x: int, delta_plus: ArrayLike, gamma_plus: ArrayLike, delta_minus: ArrayLike, gamma_minus: ArrayLike
) -> np.ndarray:
    """Bilateral gamma draws: the difference of two gamma variables, of shapes delta and rates gamma."""
    return draws(
        "rbgamma", x, delta_plus=delta_plus, gamma_plus=gamma_plus, delta_minus=delta_minus, gamma_minus=gamma_minus
    )


@r_function()
def dbgamma(
    x: ArrayLike, delta_plus: ArrayLike, gamma_plus: ArrayLike, delta_minus: ArrayLike, gamma_minus: ArrayLike
) -> np.ndarray:
    """The density of the law of `rbgamma`. At 0 it is finite if the shapes add up to more than 1."""
    return densities(
        "dbgamma", x, delta_plus=delta_plus, gamma_plus=gamma_plus, delta_minus=delta_minus, gamma_minus=gamma_minus
    )


@r_function()
def rstable(x: int, alpha: ArrayLike, beta: ArrayLike, sigma: ArrayLike, gamma: ArrayLike) -> np.ndarray:
    """Stable draws of index alpha in (0, 2], skewness beta in [-1, 1], scale sigma and location gamma.

    The characteristic function is exp(i u gamma - |sigma u|^alpha (1 - i beta sign(u) w)), where w is
    tan(pi alpha / 2), or -(2 / pi) log|u| if alpha = 1: the parametrisation of Samorodnitsky and Taqqu.
    """
    return draws("rstable", x, alpha=alpha, beta=beta, sigma=sigma, gamma=gamma)


@r_function()
def rpts(x: int, alpha: ArrayLike, a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Positive tempered stable draws, with Lévy density a z^(-1 - alpha) exp(-b z) and 0 < alpha < 1.

    The draws are exact, and their cost is bounded over all parameters.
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
    """Normal tempered stable draws: the mixture of `rGH` with Z from `rpts(x, alpha, a, b)`."""
    return draws("rnts", x, alpha=alpha, a=a, b=b, beta=beta, mu=mu, Lambda=Lambda)


@r_function()
def rconst(n: int, k: ArrayLike = 1) -> np.ndarray:
    """`n` copies of `k`: the jumps of a plain Poisson process."""
    return draws("rconst", n, k=k)


@r_function()
def dconst(x: ArrayLike, k: ArrayLike = 1) -> np.ndarray:
    """1 where `x` is `k`, to within rounding, and 0 elsewhere."""
    return densities("dconst", x, k=k)
