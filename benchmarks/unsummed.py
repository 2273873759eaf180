"""Models whose data cannot be summed once, with the likelihood that a user would write by hand in JAX."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyuima import Yuima, setData, setModel, setYuima, simulate
from pyuima.arrays import Array

STEP = 0.01
#: The first call reads the text, as the peer's traces its function. Later ones do neither.
_model = functools.cache(setModel)


class Case(NamedTuple):
    drift: str
    diffusion: str
    #: The same two, from `jax.numpy`, the time, the state and the parameters.
    coefficients: Callable[..., tuple[Any, Any]]
    #: Truth, start, lower and upper bound.
    parameters: dict[str, tuple[float, float, float, float]]

    def column(self, k: int) -> dict[str, float]:
        return {name: row[k] for name, row in self.parameters.items()}

    @property
    def search(self) -> dict[str, dict[str, float]]:
        return {"start": self.column(1), "lower": self.column(2), "upper": self.column(3)}

    def path(self, n: int) -> Array:
        model = setModel(self.drift, self.diffusion)
        run = simulate(model, seed=1, xinit=1, true_parameter=self.column(0), n=n, delta=STEP)
        return np.array(run.data.observations.values[:, 0])

    def yuima(self, path: Array) -> Yuima:
        return setYuima(setData(path, delta=STEP), _model(self.drift, self.diffusion))

    def log_likelihood(self, theta: Any, path: Any) -> Any:
        """Euler's, up to a constant."""
        import jax.numpy as jnp

        drift, diffusion = self.coefficients(jnp, STEP * jnp.arange(len(path) - 1), path[:-1], *theta)
        return -((jnp.diff(path) - STEP * drift) ** 2 / (2 * STEP * diffusion**2) + jnp.log(diffusion)).sum()


CASES = {
    "Hyperbolic": Case(
        "-a*(x-m)/sqrt(d^2+(x-m)^2)",
        "s",
        lambda xp, t, x, a, m, d, s: (-a * (x - m) / xp.sqrt(d**2 + (x - m) ** 2), s),
        {"a": (3, 1, 0.1, 10), "m": (1, 0.5, -3, 3), "d": (0.5, 1, 0.05, 3), "s": (1, 0.5, 0.01, 3)},
    ),
    "Seasonal": Case(
        "k*(m+A*sin(w*t+p)-x)",
        "s",
        lambda xp, t, x, k, m, A, w, p, s: (k * (m + A * xp.sin(w * t + p) - x), s),
        {
            "k": (2, 1, 0.1, 10),
            "m": (1, 0.5, -3, 3),
            "A": (1, 0.5, 0, 3),
            "w": (1, 1, 0.5, 2),
            "p": (0.5, 0.2, -1.5, 1.5),
            "s": (0.5, 1, 0.01, 3),
        },
    ),
    "Saturating": Case(
        "-a*tanh(b*x)",
        "sqrt(s^2+g*x^2)",
        lambda xp, t, x, a, b, s, g: (-a * xp.tanh(b * x), xp.sqrt(s**2 + g * x**2)),
        {"a": (2, 1, 0.1, 10), "b": (2, 1, 0.1, 10), "s": (0.8, 0.5, 0.01, 3), "g": (0.3, 0.1, 0, 3)},
    ),
    "Theta-logistic": Case(
        "r*x*(1-(x/K)^q)",
        "s*x^g",
        lambda xp, t, x, r, K, q, s, g: (r * x * (1 - (x / K) ** q), s * x**g),
        {
            "r": (2, 1, 0.1, 10),
            "K": (2, 1, 0.1, 5),
            "q": (1.5, 1, 0.1, 5),
            "s": (0.5, 1, 0.01, 3),
            "g": (0.9, 0.5, 0, 2),
        },
    ),
    "Hill": Case(
        "a/(1+(x/h)^q)-k*x",
        "s*x",
        lambda xp, t, x, a, h, q, k, s: (a / (1 + (x / h) ** q) - k * x, s * x),
        {
            "a": (4, 2, 0.1, 20),
            "h": (1, 1.5, 0.1, 5),
            "q": (3, 2, 0.5, 10),
            "k": (2, 1, 0.1, 10),
            "s": (0.7, 1, 0.01, 3),
        },
    ),
    "Morse": Case(
        "D*(exp(-2*w*(x-m))-exp(-w*(x-m)))",
        "s",
        lambda xp, t, x, D, w, m, s: (D * (xp.exp(-2 * w * (x - m)) - xp.exp(-w * (x - m))), s),
        {"D": (3, 1, 0.1, 20), "w": (0.8, 0.5, 0.1, 3), "m": (1, 0.5, -3, 3), "s": (0.7, 1, 0.01, 3)},
    ),
    "Smooth transition": Case(
        "-(a+b/(1+exp(4*(c-x))))*x",
        "s*exp(v*x)",
        lambda xp, t, x, a, b, c, s, v: (-(a + b / (1 + xp.exp(4 * (c - x)))) * x, s * xp.exp(v * x)),
        {"a": (1, 0.5, 0, 5), "b": (3, 1, 0, 10), "c": (0.3, 0, -2, 2), "s": (1, 0.5, 0.01, 3), "v": (0.2, 0, -1, 1)},
    ),
}


@functools.cache
def _compiled_loss(name: str) -> Callable[..., Any]:
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax.jit(jax.value_and_grad(lambda theta, path: -CASES[name].log_likelihood(theta, path)))


def jax_fit(minimize: Callable[..., Any], name: str, path: Array) -> dict[str, float]:
    """One climb by L-BFGS-B, with no standard errors. scipy's `minimize` is given, so that its import is not timed."""
    import jax.numpy as jnp

    loss, parameters = _compiled_loss(name), CASES[name].parameters
    values, rows = jnp.asarray(path), np.array([*parameters.values()], float)
    found = minimize(
        lambda theta: tuple(map(np.asarray, loss(theta, values))),
        rows[:, 1],
        jac=True,
        method="L-BFGS-B",
        bounds=rows[:, 2:],
    )
    return dict(zip(parameters, found.x, strict=True))
