import numpy as np
import pytest

import pyuima as yu
from pyuima.errors import DataError, InputError, ModelError

GBM = yu.setModel("0.05*x", "e*x")
WALK = yu.setModel("0", "1", time_variable="s")


def values(path):
    return path.data.observations.values


def test_the_clock_is_the_samplings():
    market = yu.setYuima(model=yu.setModel("t", "e"), sampling=yu.setSampling(Initial=2, Terminal=3))
    assert yu.F0(yu.setFunctional(market, "x*t", ["1", "0"], 0, 0.1)) == pytest.approx(2.5 * 3 + 1)


def test_an_integral_against_the_noise_uses_each_paths_own():
    functional = yu.setFunctional(GBM, "x", ["-0.05*x", "-e*x"], 100, 0.2)
    paths = yu.simulate(yu.setYuima(model=GBM, functional=functional), nsim=3, seed=1)
    assert [yu.simFunctional(path) for path in paths] == pytest.approx([100] * 3)
    assert (paths.names, paths[0].data.names) == (["x", "W[1]"], ("x",))
    with pytest.raises(DataError, match="only a path from simulate"):
        yu.simFunctional(yu.setYuima(paths[0].data, GBM, functional=functional))


def test_a_discount_that_depends_on_the_state_gives_vasiceks_bond():
    market = yu.setYuima(model=yu.setModel("0.05-x", "e"))
    terms = yu.asymptotic_term(yu.setFunctional(market, "x", [0, 0], 0.05, 0.1), rho="x", g=lambda y: 1)
    variance = 1 - 2 * (1 - np.exp(-1)) + (1 - np.exp(-2)) / 2
    assert [terms.d0, terms.d1, terms.d2] == pytest.approx(np.exp(-0.05) * np.array([1, 0, variance / 2]), abs=1e-9)
    assert terms.last_term == pytest.approx(0.01 * terms.d2)


def test_a_final_term_is_expanded_where_the_path_ends_and_not_across_its_kink():
    market = yu.setYuima(model=yu.setModel("-2", "e"))
    terms = yu.asymptotic_term(yu.setFunctional(market, "abs(x)", [0, 0], 1, 0.1), g=lambda y: y * y + y)
    assert [terms.d0, terms.d1, terms.d2] == pytest.approx([1, 0, 0], abs=1e-8)


@pytest.mark.parametrize("nsim", [1, 3])
def test_a_map_and_an_integral_follow_the_plain_paths(nsim):
    def states(obj, **options):
        result = yu.simulate(obj, nsim, 1, n=400, **options)
        return result.paths if nsim > 1 else values(result)[None]

    w, s = states(WALK)[..., 0], np.linspace(0, 1, 401)
    np.testing.assert_allclose(states(yu.setMap(["max(x, 0)", "2"], WALK))[..., 0], w.clip(min=0))
    ito = states(yu.setIntegral(WALK, ["2*x", "1"], ["x", "s"], "0", "t"), store="end")[:, -1, 0]
    np.testing.assert_allclose(ito, w[:, -1] ** 2 - (np.diff(w) ** 2).sum(axis=1) + 1)
    rough = states(yu.setIntegral(WALK, "(t-s)^(-0.3)", "x", 0.5, "t"))[..., 0]
    for n in (200, 201, 333, 400):
        np.testing.assert_allclose(rough[:, n], np.diff(w)[:, 200:n] @ (s[n] - s[200:n]) ** -0.3, atol=1e-12)


def test_an_ensemble_of_a_map_has_its_names():
    paths = yu.simulate(yu.setMap(["x", "a*x^2", "s", "1"], WALK, nrow=2, ncol=2), 50, 1, true_parameter={"a": 2})
    assert list(paths.mean().columns) == ["f11", "f21", "f12", "f22"] == list(paths[0].data.names)
    np.testing.assert_allclose(paths.first_passage(0.505, "f12"), 0.505)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: yu.setFunctional(GBM, "x", ["0"], 1, 0.1), "f needs 2 entries"),
        (lambda: yu.F0(yu.setFunctional(yu.setYuima(model=GBM), 0, ["0", "x"], 1, 0.1)), "vanishes at e = 0"),
        (lambda: yu.F0(yu.setFunctional(yu.setYuima(model=GBM), "x-K", [0, 0], 1, 0.1)), "no value for 'K'"),
        (lambda: yu.F0(yu.setFunctional(yu.setYuima(model=WALK), "x", [0, 0], 1, 0.1)), "scaled by 'e'"),
        (lambda: yu.F0(yu.setYuima(model=GBM)), "setFunctional"),
        (lambda: yu.setIntegral(GBM, "x", "x", "0", "t"), "upper_var is 't'"),
        (lambda: yu.setIntegral(WALK, "x", "y", "0", "t"), "var_dx='y'"),
        (lambda: yu.setMap(["x", "1"], WALK, out_var="a"), "out_var needs 2"),
        (lambda: yu.simulate(yu.setMap("b*x", WALK)), "no value for 'b'"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((InputError, ModelError), match=message):
        call()
