"""Models that no other test names: built at random from parts, simulated, and fitted again."""

import warnings
from dataclasses import dataclass, replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pyuima import qmle, setData, setModel, setYuima, simulate
from pyuima.errors import DiscretisationWarning
from pyuima.simulation.loop import Loop

#: In a state x, its neighbour y, the time t and the parameters a, b, s and g. Each equation is ergodic.
DRIFTS = [
    "{a}*({b}-{x})",
    "{a}*{x}-{b}*{x}^3",
    "-{a}*{x}+{b}*sin(2*{t})",
    "-{a}*({x}-{b})/sqrt(1+({x}-{b})^2)",
    "-{a}*{x}+{b}*cos({y})",
    "-{a}*max({x},0)-{b}*min({x},0)",
    "{b}-exp({a})*{x}",
    "-{a}*{x}+{s}*{b}",
]
DIFFUSIONS = [
    "{s}",
    "{s}*(1+{x}^2)^({g}/4)",
    "sqrt({s}+{g}*sin({y})^2)",
    "{s}*exp({g}*cos({t})/2)",
    "{s}+{g}/(1+{x}^2)",
]
#: Names that mean something to Python, R, sympy or the generated code.
AWKWARD_NAMES = ["beta", "gamma", "lambda", "E", "I", "S", "N", "h", "dW0", "theta.1", "np", "data", "path", "k", "T"]
STEPS, STEP = 6000, 0.01


@dataclass(frozen=True)
class Case:
    #: A drift and a diffusion for each equation.
    equations: tuple[tuple[str, str], ...]
    #: Four parameters for each equation.
    names: tuple[str, ...]
    values: tuple[float, ...]
    is_regular: bool
    seed: int
    #: The model's state and time are these multiples of those in the parts.
    units: tuple[float, float] = (1, 1)

    @property
    def model(self):
        (size, span), count, drifts, diffusions = self.units, len(self.equations), [], []
        states = [f"u{i}" for i in range(count)]
        for i, (drift, diffusion) in enumerate(self.equations):
            words = dict(zip("absg", self.names[4 * i :], strict=False))
            words |= {"x": f"({states[i]}/{size})", "y": f"({states[i - 1]}/{size})", "t": f"(t/{span})"}
            drifts.append(f"{size / span}*({drift.format(**words)})")
            diffusions.append(f"{size / span**0.5}*({diffusion.format(**words)})")
        return setModel(drifts, diffusions, state_variable=states)

    @property
    def truth(self):
        return pd.Series(self.values, self.names)

    def simulated(self, steps=STEPS, **options):
        lengths = np.full(steps, STEP) * (1 if self.is_regular else np.random.default_rng(1).uniform(0.2, 1.8, steps))
        grid = np.append(0, lengths.cumsum())
        return simulate(self.model, seed=self.seed, xinit=0.5, true_parameter=self.truth, grid=grid, **options)


@st.composite
def cases(draw):
    # Drawn from one seed, so that a few examples spread over all the parts.
    seed = draw(st.integers(1, 10**6))
    rng = np.random.default_rng(seed)
    count = rng.choice([1, 1, 2, 3])
    equations = tuple((str(rng.choice(DRIFTS)), str(rng.choice(DIFFUSIONS))) for _ in range(count))
    names = tuple(f"{letter}{i}" for i in range(count) for letter in "absg")
    return Case(equations, names, tuple(rng.uniform(0.6, 1.4, 4 * count)), bool(rng.integers(2)), seed)


def fitted(path, **options):
    # The paths follow Euler's scheme, so the bias that a fit may report is not in them.
    with warnings.catch_warnings(action="ignore", category=DiscretisationWarning):
        return qmle(path, **options)


def assert_same_fit(fit, other):
    assert_allclose((other.estimates - fit.estimates) / fit.errors, 0, atol=1e-3)
    assert_allclose(other.errors, fit.errors, rtol=1e-3)


@settings(max_examples=15)
@given(cases())
def test_a_fit_without_a_start_recovers_the_parameters(case):
    path = case.simulated()
    fit = fitted(path, joint=True)
    assert_allclose((fit.coef - case.truth[fit.names]) / fit.errors, 0, atol=4.5)
    assert_same_fit(fit, fitted(path, start=case.truth[fit.names], joint=True))


@settings(max_examples=10)
@given(cases(), st.sampled_from([1e-8, 1e-3, 1e6]), st.sampled_from([1 / 252, 86400]), st.booleans())
def test_units_do_not_change_a_fit(case, size, span, joint):
    path = case.simulated()
    rows = path.data.observations
    scaled = setYuima(
        setData(pd.DataFrame(rows.values * size, rows.times * span)), replace(case, units=(size, span)).model
    )
    fit, other = fitted(path, joint=joint), fitted(scaled, joint=joint)
    assert_same_fit(fit, other)
    assert other.loglik == pytest.approx(fit.loglik - rows.values[1:].size * np.log(size), rel=1e-9)


@settings(max_examples=8)
@given(cases(), st.permutations(AWKWARD_NAMES))
def test_names_change_neither_a_path_nor_its_fit(case, names):
    path, other = case.simulated(), replace(case, names=tuple(names[: len(case.names)])).simulated()
    assert_allclose(other.data.observations.values, path.data.observations.values, atol=1e-9)
    assert_same_fit(fitted(path), fitted(other))


@settings(max_examples=2)
@given(cases())
def test_numba_changes_neither_paths_nor_a_fit(case):
    results = []
    for compiled in (False, True):
        with mock.patch.object(Loop, "worth_compiling", return_value=compiled):
            path, ensemble = case.simulated(), case.simulated(50, nsim=20)
        with mock.patch("pyuima.estimation.contrasts.passes.COMPILE_ALLOWANCE", np.inf):
            results.append((path.data.observations.values, ensemble.paths, fitted(path, joint=True, rcpp=compiled)))
    (path, paths, fit), (compiled_path, compiled_paths, compiled_fit) = results
    assert np.array_equal(compiled_path, path)
    assert_allclose(compiled_paths, paths, atol=1e-12)
    assert_same_fit(fit, compiled_fit)
