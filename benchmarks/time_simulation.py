"""Simulation"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import Comparison, Limit, megabytes, r_timed, seconds, timed
from pyuima import setModel, simulate

PATHS, STEPS, STEP = 10**4, 10**3, 1e-3


class Case(NamedTuple):
    """A model with diagonal noise, as text and as functions of an array module and the state (equation, ...)."""

    name: str
    drift_text: list[str]
    diffusion_text: list[str]
    drift: Callable[[Any, Any], Any]
    diffusion: Callable[[Any, Any], Any]

    @property
    def start(self) -> list[float]:
        return [1.0] * len(self.drift_text)

    def ours(self, paths: int, steps: int, **options: Any) -> Callable[[], Any]:
        model = setModel(self.drift_text, self.diffusion_text)
        return partial(simulate, model, paths, xinit=self.start, n=steps, delta=STEP, **options)


ONE = Case(
    "one equation", ["x-x^3"], ["0.5*sqrt(1+x^2)"], lambda xp, x: x - x**3, lambda xp, x: 0.5 * xp.sqrt(1 + x**2)
)
THREE = Case(
    "three equations",
    ["10*(x2-x1)", "x1*(28-x3)-x2", "x1*x2-8/3*x3"],
    ["0.1*x1", "0.1*x2", "0.1*x3"],
    lambda xp, x: xp.stack([10 * (x[1] - x[0]), x[0] * (28 - x[2]) - x[1], x[0] * x[1] - 8 / 3 * x[2]]),
    lambda xp, x: 0.1 * x,
)
CASES = {case.name: case for case in (ONE, THREE)}


@cache
def diffrax_solver(name: str) -> Callable[[], object]:
    """Its quickest form: fixed steps, the path that cannot be revisited, compiled and mapped over the paths."""
    import diffrax
    import jax
    import lineax

    jax.config.update("jax_enable_x64", True)
    xp, case = jax.numpy, CASES[name]

    def path(key: Any) -> Any:
        noise = diffrax.UnsafeBrownianPath((len(case.start),), key)
        terms = diffrax.MultiTerm(
            diffrax.ODETerm(lambda t, x, _: case.drift(xp, x)),
            diffrax.ControlTerm(lambda t, x, _: lineax.DiagonalLinearOperator(case.diffusion(xp, x)), noise),
        )
        options = {"saveat": diffrax.SaveAt(steps=True), "max_steps": STEPS, "adjoint": diffrax.ForwardMode()}
        return diffrax.diffeqsolve(terms, diffrax.Euler(), 0, STEPS * STEP, STEP, xp.array(case.start), **options).ys

    paths, keys = jax.jit(jax.vmap(path)), jax.random.split(jax.random.key(1), PATHS)
    return lambda: paths(keys).block_until_ready()


def torchsde_paths(case: Case) -> object:
    """Its quickest form: no gradients, and in place of its Brownian tree, normals that are drawn as they are needed."""
    import torch
    import torchsde

    shape = (PATHS, len(case.start))

    class Equation:
        noise_type, sde_type = "diagonal", "ito"

        def f(self, t: Any, x: Any) -> Any:
            return case.drift(torch, x.T).T

        def g(self, t: Any, x: Any) -> Any:
            return case.diffusion(torch, x.T).T

    def noise(start: Any, end: Any) -> Any:
        return torch.randn(shape, dtype=torch.float64) * (end - start).sqrt()

    noise.shape, noise.levy_area_approximation = shape, "none"
    start, times = torch.ones(shape, dtype=torch.float64), torch.arange(STEPS + 1, dtype=torch.float64) * STEP
    with torch.no_grad():
        return torchsde.sdeint(Equation(), start, times, noise, "euler", STEP)


def numpy_loop(case: Case) -> None:
    """The loop that users write by hand, over all the paths at once."""
    generator, paths = np.random.default_rng(1), np.ones((STEPS + 1, len(case.start), PATHS))
    for k, x in enumerate(paths[:-1]):
        noise = generator.standard_normal(x.shape) * STEP**0.5
        paths[k + 1] = x + case.drift(np, x) * STEP + case.diffusion(np, x) * noise


def ensembles(case: Case) -> Iterator[Comparison | Limit]:
    job, ours = f"10^4 paths of 10^3 steps, {case.name}", timed(case.ours(PATHS, STEPS), budget=5)
    yield Comparison(job, ours, "a NumPy loop", timed(partial(numpy_loop, case)))
    yield Comparison(job, ours, "diffrax", timed(lambda: diffrax_solver(case.name)(), "diffrax"), 10)
    yield Comparison(job, ours, "torchsde", timed(partial(torchsde_paths, case), "torchsde"))
    normals = seconds(lambda: np.random.default_rng(1).standard_normal(PATHS * STEPS * len(case.start)))
    yield Limit(f"{job}, warm", ours.warm, "NumPy's normals alone", normals)


def sdeint_path(steps: int) -> object:
    import sdeint

    times = np.arange(steps + 1) * STEP
    return sdeint.itoEuler(lambda x, t: x - x**3, lambda x, t: 0.5 * (1 + x * x) ** 0.5, 1.0, times)


def long_path() -> Comparison:
    ours, theirs = timed(ONE.ours(1, 10**6), budget=1), timed(partial(sdeint_path, 10**6), "sdeint")
    return Comparison("One path of 10^6 steps", ours, "sdeint", theirs, 100)


def stored_at_the_end() -> Limit:
    work = ONE.ours(10**5, STEPS, store="end")
    work()
    return Limit("Peak memory of 10^5 paths, stored at the end", megabytes(work), "a budget", 100, "MB")


#: By name: setModel's arguments in Python and in R, and the ratio that is aimed at.
NOISES = {
    "Jump diffusion": (
        {"diffusion": "0.3", "jump_coeff": "1", "measure": {"intensity": "5", "df": "dnorm(z, 0, 1)"}},
        'diffusion="0.3", jump.coeff="1", measure=list(intensity="5", df=list("dnorm(z, 0, 1)")), measure.type="CP"',
        100,
    ),
    "NIG-driven": (
        {"jump_coeff": "1", "measure": {"df": "rNIG(z, 3, 0, 3, 0)"}},
        'jump.coeff="1", measure=list(df=list("rNIG(z, 3, 0, 3, 0)")), measure.type="code"',
        100,
    ),
    "Fractional": ({"diffusion": "1", "hurst": 0.7}, 'diffusion="1", hurst=0.7', 20),
}


def other_noises() -> Iterator[Comparison | Limit]:
    for name, (arguments, in_r, target) in NOISES.items():
        work = partial(simulate, setModel("-x", **arguments), delta=0.01)
        short, long = timed(partial(work, n=10**5), budget=1.5), seconds(partial(work, n=10**7))
        theirs = r_timed(f'm <- setModel("-x", {in_r})', "simulate(m, sampling=setSampling(Terminal=1000, n=1e5))")
        yield Comparison(f"{name} path, n = 10^5", short, "R yuima", theirs, target)
        yield Limit(f"{name} path, n = 10^7", long, "200 times n = 10^5", 200 * short.warm)


def comparisons() -> Iterator[Comparison | Limit]:
    yield long_path()
    yield from other_noises()
    yield stored_at_the_end()
    yield from ensembles(ONE)
    yield from ensembles(THREE)
