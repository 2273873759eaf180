"""Conditional moments and moment matching"""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Comparison, Limit, Times, seconds, timed
from benchmarks.peers import PYMLE, pymle_fit
from pyuima import kmFit, setModel, setSampling, simulate
from pyuima.arrays import Array

# Arai and Ohkubo's experiment.
POINTS, VALUES, NODES = np.linspace(-2, 2, 9), np.linspace(0.5, 1.5, 11), np.linspace(-8, 8, 401)
EXPLICIT_STEP = 1e-4


def explicit_evolution(start: Array, gamma: float, D: float) -> Array:
    """The paper's explicit stepping of du/dt = -gamma x u' + D^2 u'' / 2 over one unit of time, at `POINTS`."""
    u, spacing = start.copy(), NODES[1] - NODES[0]
    advection, diffusion = -gamma * NODES[1:-1] / (2 * spacing), D**2 / (2 * spacing**2)
    for _ in range(round(1 / EXPLICIT_STEP)):
        u[1:-1] += EXPLICIT_STEP * (advection * (u[2:] - u[:-2]) + diffusion * (u[2:] - 2 * u[1:-1] + u[:-2]))
    return np.interp(POINTS, NODES, u)


def explicit_direct(gamma: float, D: float) -> list[float]:
    evolutions = itertools.product(enumerate(POINTS), (1, 2))
    return [explicit_evolution((NODES - x0) ** order, gamma, D)[i] for (i, x0), order in evolutions]


def explicit_expanded(gamma: float, D: float) -> Array:
    first, second = (explicit_evolution(NODES**order, gamma, D) for order in (1, 2))
    return np.array([first - POINTS, second - 2 * POINTS * first + POINTS**2])


def papers_experiment() -> Iterator[Comparison | Limit]:
    model, sampling = setModel("-gamma*x", "D"), setSampling(Terminal=10_000, n=10_000)
    data = simulate(model, true_parameter={"gamma": 1, "D": 1}, sampling=sampling, refine=1000, seed=1)
    minima = []

    def ours(method: str, grid: Array | None = None) -> Times:
        def objective() -> Any:
            return kmFit(data, x0=POINTS, method=method, grid=grid).objective(gamma=VALUES, D=VALUES)

        minima.append(objective().minimum)
        return timed(objective)

    # Explicit stepping costs the same at every parameter value, so one value is timed.
    peer = "explicit steps in NumPy (one value timed, times 121)"
    for method, explicit in [("direct", explicit_direct), ("expanded", explicit_expanded)]:
        theirs = timed(partial(explicit, 1.0, 1.0)).scaled(len(VALUES) ** 2)
        yield Comparison(f"`kmFit` and 121 objective values, {method}", ours(method, NODES), peer, theirs, 20)
    yield Comparison("`kmFit` and 121 objective values, spectral", ours("spectral"), f"expanded, by {peer}", theirs, 20)
    series = partial(kmFit(data, x0=POINTS, method="series").objective, gamma=VALUES, D=VALUES)
    minima.append(series().minimum)
    yield Limit("121 objective values, series", seconds(series), "a budget", 0.01)
    assert all(minimum == minima[0] for minimum in minima), minima


def double_well() -> Comparison:
    model, sampling = setModel("a*x-b*x^3", "s"), setSampling(Terminal=2000, n=4000)
    data = simulate(model, true_parameter={"a": 1, "b": 1, "s": 0.8}, sampling=sampling, refine=100, seed=1)
    path, bounds = np.array(data.data.observations.values[:, 0]), [(0.01, 10), (-5, 5), (0.01, 3)]
    theirs = timed(partial(pymle_fit, "OrnsteinUhlenbeck", path, 0.5, [1, 0.5, 0.5], bounds), PYMLE)
    return Comparison(
        "kmFit of a double well, n = 4,000", timed(partial(kmFit, data)), "pymle's Euler fit of OU", theirs
    )


def comparisons() -> Iterator[Comparison | Limit]:
    yield from papers_experiment()
    yield double_well()
