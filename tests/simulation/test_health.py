import numpy as np
import pytest

from pyuima import namedModel, qmle, rnorm, set_seed, setModel, simulate
from pyuima.errors import InputError, PathWarning


def warned_path(words, model, **arguments):
    with pytest.warns(PathWarning, match=words) as caught:
        obj = simulate(model, **{"seed": 2} | arguments)
    assert [each.filename for each in caught] == [__file__]
    return obj.data.blocks[0].values[:, 0]


def test_full_truncation_is_lord_s_scheme():
    set_seed(2)
    states = [0.04]
    for draw in rnorm(100):
        inside = max(states[-1], 0)
        states.append(states[-1] + 0.5 * (0.04 - inside) * 0.01 + np.sqrt(inside * 0.01) * draw)
    first = np.argmax(np.array(states) < 0) / 100
    path = warned_path(f"left the domain .* at time {first:g};", setModel("0.5*(0.04-x)", "sqrt(x)"), xinit=0.04)
    assert path == pytest.approx(np.maximum(states, 0))


@pytest.mark.parametrize("method", ["euler", "milstein"])
@pytest.mark.parametrize(
    ("diffusion", "low", "high"),
    [("3*sqrt(x*(1-x))", 0, 1), ("3*(x-c)^g", 0.25, np.inf), ("3*sqrt(1-x)", -np.inf, 1), ("3*sqrt(1-x^2)", -1, 1)],
)
def test_a_path_stays_between_the_edges_of_its_domain(diffusion, low, high, method):
    run = {"xinit": 0.5, "true_parameter": {"c": 0.25, "g": 0.3}, "Terminal": 10, "method": method}
    path = warned_path("left the domain", setModel("0.5-x", diffusion), **run)
    assert low <= path.min() < path.max() <= high


def test_a_domain_that_is_not_an_interval_keeps_the_path_finite():
    model = setModel(["-x1", "-x2"], ["sqrt(1-x1^2-x2^2)", "2"])
    assert np.isfinite(warned_path("left the domain", model, Terminal=5)).all()


@pytest.mark.parametrize("diffusion", ["1+x^g", "sqrt(abs(x))+1", "ifelse(x>0, sqrt(x), 1)", "1+sqrt(max(x, 0))"])
def test_a_power_that_is_defined_below_zero_is_left_alone(diffusion):
    obj = simulate(setModel("-5", diffusion), seed=1, true_parameter={"g": 2}, Terminal=0.2)
    assert obj.data.observations.values.min() < -0.1


def test_a_start_outside_the_domain_is_refused():
    with pytest.raises(InputError, match=r"The start \[0.0\] lies where sqrt\(x - 1\)"):
        simulate(setModel("1", "sqrt(x-1)"))


def test_an_explosion_is_timed():
    path = warned_path("exploded or became undefined at time 6", setModel("x^3"), xinit=3, Terminal=100)
    assert np.isfinite(path).sum() == 6


def test_an_unstable_step_warns():
    warned_path("step is too long.*shorter", setModel("-3*x", "1"), xinit=1, Terminal=100)


def test_an_undamped_oscillator_warns_only_if_its_energy_grows_much():
    oscillator = setModel(["x2", "-x1"])
    warned_path("step is too long", oscillator, xinit=1, Terminal=30)
    simulate(oscillator, xinit=1, Terminal=3)


def test_a_price_that_turns_negative_warns_and_the_exact_one_does_not():
    gbm, run = setModel("-x", "x"), {"xinit": 1, "Terminal": 100}
    assert warned_path("step is too long.*changed sign", gbm, **run).min() < 0
    assert simulate(gbm, seed=2, method="exact", **run).data.observations.values.min() > 0


def test_an_ensemble_warns_once_and_counts_its_paths():
    with pytest.warns(PathWarning, match=r"^\d+ of 1200 paths left") as caught:
        ensemble = simulate(setModel("0.5*(0.04-x)", "sqrt(x)"), nsim=1200, seed=1, xinit=0.04)
    assert [str(each.message).split()[0] for each in caught] == [str((ensemble.paths.min(axis=1) == 0).sum())]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (setModel("1/x", "1"), "1/x is inf at the start"),
        (setModel(["0", "0"], ["1", "1"], correlation="rho"), r"rho\^2.* is nan at the start"),
    ],
)
def test_a_coefficient_that_is_undefined_at_the_start_is_refused(model, words):
    with pytest.raises(InputError, match=words):
        simulate(model, true_parameter={"rho": 1.5})


def test_a_division_by_zero_on_the_way_is_an_explosion():
    path = warned_path("undefined at time 2", setModel("-1/x"), xinit=1, n=3, delta=1)
    assert path[:3].tolist() == [1, 0, -np.inf]


def test_a_truncated_path_is_refused_by_euler_s_likelihood_and_the_exact_one_is_fitted():
    cir, run = namedModel("cir"), {"xinit": 0.04, "true_parameter": {"kappa": 0.5, "mu": 0.04, "sigma": 0.5}}
    with pytest.warns(PathWarning, match="a fit may refuse"):
        truncated = simulate(cir, seed=2, Terminal=20, n=2000, **run)
    with pytest.raises(InputError, match=r"zero at time 0\.84, where x = 0"):
        qmle(truncated)
    exact = simulate(cir, seed=2, Terminal=20, n=2000, method="exact", **run)
    assert qmle(exact, moments="exact").coef["sigma"] == pytest.approx(0.5, rel=0.1)
