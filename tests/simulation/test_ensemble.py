import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import stats

from pyuima import get_zoo_data, plot, setModel, setSampling, simulate, summary
from pyuima.errors import InputError
from pyuima.simulation import loop

BROWNIAN = setModel("0", "1")
PAIR = setModel(["-u", "u-v"], ["1", "0.5"], state_variable=["u", "v"])


@pytest.fixture(scope="module")
def brownian():
    return simulate(BROWNIAN, nsim=4000, seed=1, n=200)


def test_paths_and_members():
    ensemble = simulate(PAIR, nsim=5, seed=1, xinit=[1, 2], n=10)
    assert ensemble.paths.shape == (5, 11, 2)
    assert ensemble.times == pytest.approx(np.linspace(0, 1, 11))
    assert get_zoo_data(ensemble[-1])[1].tolist() == ensemble.paths[4, :, 1].tolist()
    assert [member.model for member in ensemble[1:3]] == [PAIR, PAIR]
    assert ensemble.to_frame().loc[3, "v"].tolist() == ensemble.paths[3, :, 1].tolist()
    assert ensemble.quantile([0, 1])["v", 1].tolist() == ensemble.paths[..., 1].max(axis=0).tolist()
    assert np.array_equal(pickle.loads(pickle.dumps(ensemble)).paths, ensemble.paths)
    assert not ensemble.paths.flags.writeable


@pytest.mark.parametrize(
    "model",
    [
        PAIR,
        setModel("-x", "1", hurst=0.7),
        setModel("-x", jump_coeff="1", measure={"intensity": 9, "df": "dexp(z, 1)"}),
    ],
)
def test_threads_do_not_change_the_paths(model):
    first, second = (simulate(model, 1500, 7, n=20, threads=threads).paths for threads in (1, 3))
    assert np.array_equal(first, second)
    assert len(np.unique(first[:, -1, 0])) > 1490


def test_compiled_draws_and_steps_are_numpy_s(monkeypatch):
    monkeypatch.setattr(loop, "COMPILE_SECONDS", np.inf)
    plain = simulate(PAIR, 600, 1, n=300).paths
    monkeypatch.setattr(loop, "COMPILE_SECONDS", 0)
    assert np.array_equal(simulate(PAIR, 600, 1, n=300).paths, plain)


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        ({"store": "end"}, [0, 300]),
        ({"store": 128}, [0, 128, 256, 300]),
        ({"subsampling": setSampling(n=3)}, [0, 100, 200, 300]),
        ({"subsampling": setSampling(grid=[0.1, 0.57])}, [30, 171]),
    ],
)
def test_a_coarser_store_holds_the_same_paths(arguments, rows):
    full, thin = simulate(PAIR, 520, 1, n=300), simulate(PAIR, 520, 1, n=300, **arguments)
    assert np.array_equal(thin.paths, full.paths[:, rows])
    assert thin.times == pytest.approx(full.times[rows])


def test_steps_that_are_not_stored_take_no_memory(monkeypatch):
    monkeypatch.setattr(loop, "COMPILE_SECONDS", np.inf)
    tracemalloc.start()
    simulate(BROWNIAN, 1024, n=3000, store="end", threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1024 * 3000 * 8 / 4


def test_moments_and_quantiles(brownian):
    assert brownian.mean().abs().max() < 0.06
    assert brownian.std().iloc[-1] == pytest.approx(1, abs=0.05)
    assert brownian.quantile(0.9).loc[0.25] == pytest.approx(0.5 * stats.norm.ppf(0.9), abs=0.05)
    assert list(brownian.quantile()) == [0.05, 0.5, 0.95]


@pytest.mark.parametrize("level", [0.8, -0.8])
def test_first_passage_follows_the_reflection_principle(brownian, level):
    times = brownian.first_passage(level)
    assert np.mean(times <= 0.5) == pytest.approx(2 * stats.norm.sf(0.8 / 0.5**0.5), abs=0.025)
    assert not np.isnan(times[(brownian.paths[..., 0] / level).max(axis=1) >= 1]).any()
    assert np.array_equal(brownian[100:200].first_passage(level), times[100:200], equal_nan=True)


@pytest.mark.parametrize(("drift", "noise", "level"), [("0.5", "1", 2), ("0.145*x", "0.3*x", np.exp(0.3))])
def test_passages_within_few_stored_steps_have_the_inverse_gaussian_law(drift, noise, level):
    paths = simulate(setModel(drift, noise), nsim=20_000, seed=1, xinit=1, Terminal=3, n=3, method="exact")
    law, times = stats.invgauss(2 if level == 2 else 3), np.array([0.2, 0.5, 1, 1.6, 3])
    assert (paths.first_passage(level)[:, None] <= times).mean(axis=0) == pytest.approx(law.cdf(times), abs=0.012)


def test_a_path_without_noise_passes_along_a_straight_line():
    steady = simulate(setModel("1", "0"), nsim=2, xinit=0, Terminal=1, n=2)
    assert [steady.first_passage(level)[0] for level in (0, 0.3, 1, 2)] == pytest.approx(
        [0, 0.3, 1, np.nan], nan_ok=True
    )


def test_expectation(brownian):
    estimate, error = brownian.expectation(lambda path: path[-1] ** 2)
    assert error == pytest.approx((2 / 4000) ** 0.5, rel=0.1)
    assert estimate == pytest.approx(1, abs=4 * error)
    assert brownian.expectation(lambda paths: paths[:, -1] ** 2, vectorised=True).estimate == pytest.approx(estimate)


def test_summary_and_plot(brownian, capsys):
    result = summary(brownian)
    assert capsys.readouterr().out.count("Ensemble of 4000 paths at 201 times") == 1
    assert result.end.loc["x", "Mean"] == pytest.approx(brownian.mean().iloc[-1])
    axes = plot(brownian, levels=0.9)
    assert axes.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(brownian.quantile(0.95).max())
    assert [panel.get_ylabel() for panel in plot(simulate(PAIR, 5))] == ["u", "v"]
    assert [panel.get_ylabel() for panel in plot(simulate(PAIR))] == ["u", "v"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda ensemble: ensemble.quantile(95), "probabilities"),
        (lambda ensemble: ensemble.first_passage(1, "y"), "state='y'"),
        (lambda ensemble: ensemble.expectation(np.mean, vectorised=True), "each of 4000"),
        (lambda ensemble: simulate(BROWNIAN, 2, subsampling=setSampling(Terminal=2)), "beyond"),
    ],
)
def test_refusals(brownian, call, words):
    with pytest.raises(InputError, match=words):
        call(brownian)
