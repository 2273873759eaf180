import numpy as np
import pytest
import sympy
from scipy import integrate, linalg, stats

from pyuima import namedModel, setModel, simulate
from pyuima.errors import InputError, PathWarning
from pyuima.families.family import family_of
from pyuima.simulation.schemes import euler
from pyuima.transitions.linear import gaussian_transition, linear
from pyuima.transitions.transition import Transition

COUNTS = np.array([16, 32, 64, 128])


def ends(model, nsim, **arguments):
    return simulate(model, nsim, 1, store="end", **arguments).paths[:, -1]


def order(errors):
    return -np.polyfit(np.log(COUNTS), np.log(errors), 1)[0]


@pytest.mark.parametrize(("method", "expected"), [("euler", 0.5), ("milstein", 1)])
@pytest.mark.parametrize(
    "model",
    [setModel("0.5*x", "0.8*x"), setModel(["x1/2", "-x2"], [["0.6*x1", "0.5*x1"], ["0.3*x2", "-0.7*x2"]])],
    ids=["scalar", "commutative"],
)
def test_strong_order(model, method, expected):
    # One seed gives the schemes the same Brownian increments.
    errors = [
        abs(ends(model, 1000, xinit=1, n=n, method=method) - ends(model, 1000, xinit=1, n=n, method="exact")).mean()
        for n in COUNTS
    ]
    assert order(errors) == pytest.approx(expected, abs=0.07)


def test_milstein_has_order_one_on_a_nonlinear_model():
    # Its solution is sinh(W), and W is the path of a Brownian motion with the same seed.
    model = setModel("x/2", "sqrt(1+x^2)")
    errors = [
        abs(ends(model, 1000, n=n, method="milstein") - np.sinh(ends(setModel("0", "1"), 1000, n=n))).mean()
        for n in COUNTS
    ]
    assert order(errors) == pytest.approx(1, abs=0.07)


@pytest.mark.parametrize("method", ["euler", "milstein"])
def test_weak_order(method):
    # The exact paths on the same increments take most of the sampling error out of the mean square.
    def mean_square(n, scheme):
        return np.mean(ends(setModel("x", "0.3*x"), 5000, xinit=1, n=n, method=scheme) ** 2)

    assert order([abs(mean_square(n, method) - mean_square(n, "exact")) for n in COUNTS]) == pytest.approx(1, abs=0.1)


def test_milstein_refuses_noises_that_do_not_commute():
    with pytest.raises(InputError, match="noises 1 and 2 do not commute"):
        simulate(setModel(["0", "0"], ["1", "x1"]), method="milstein")


@pytest.mark.parametrize(
    ("drift", "diffusion", "exact"),
    [
        ("a*(b-x)+sin(t)", "s*t", True),
        ("x*(a+b)-x*t", "s*x+x", True),
        ("a-b*x", "sqrt(s*x)", True),
        ("a-b*x", "s*max(x, 0)^0.5", True),
        ("a-b*x", "s*x", False),
        ("a-b*x^2", "s*sqrt(x)", False),
        ("-sign(x)", "1", False),
        ("ifelse(x>0, -1, 1)", "1", False),
        ("abs(x)", "x", False),
        ("a-b*x", "sqrt(x)*(1+t)", False),
    ],
)
def test_exact_forms_are_recognised_from_the_expressions(drift, diffusion, exact):
    model = setModel(drift, diffusion)
    assert family_of(model).transition(model).is_exact == exact


@pytest.mark.parametrize("step", [1e-9, 0.3, 1e4])
@pytest.mark.parametrize("kappa", [0.0, 2.0, 1e6])
def test_vasicek_s_transition(kappa, step):
    found = gaussian_transition(namedModel("vasicek"), np.array([0.3, kappa, 5]), 0, step)
    variance = 0.09 * (-np.expm1(-2 * kappa * step) / (2 * kappa) if kappa else step)
    expected = [np.exp(-kappa * step), -5 * np.expm1(-kappa * step), variance]
    assert [part.item() for part in found] == pytest.approx(expected, rel=1e-11, abs=1e-300)


def test_a_degenerate_oscillator_has_its_exact_law_after_one_long_step():
    slope, noise = np.array([[0, 1], [-4, -0.5]]), np.array([0, 0.7])
    model = setModel(slope @ sympy.symbols("x1 x2"), noise[:, None])
    draws = ends(model, 20_000, xinit=[1, 0], Terminal=2, n=1, method="exact")
    covariance = integrate.quad_vec(lambda s: np.outer(*[linalg.expm(slope * s) @ noise] * 2), 0, 2)[0]
    white = np.linalg.solve(np.linalg.cholesky(covariance), (draws - linalg.expm(2 * slope)[:, 0]).T)
    assert white.mean(axis=1) == pytest.approx([0, 0], abs=0.03)
    assert np.cov(white) == pytest.approx(np.eye(2), abs=0.04)


def test_a_transition_that_depends_on_time():
    # t X is a Brownian motion with drift t^2, run at the rate t^2.
    times = np.array([1.0, 2.0])
    factor, shift, covariance = map(np.ravel, gaussian_transition(setModel("t-x/t", "1"), np.empty(0), times, 3))
    end = times + 3
    assert factor == pytest.approx(times / end)
    assert shift == pytest.approx((end**3 - times**3) / 3 / end)
    assert covariance == pytest.approx((end**3 - times**3) / 3 / end**2)


def test_geometric_motion_with_a_volatility_that_changes():
    logs = np.log(ends(setModel("0", "t*x"), 5000, xinit=1, grid=[0, 0.2, 1.5], method="exact")[:, 0])
    assert stats.kstest(logs, stats.norm(-(1.5**3) / 6, (1.5**3 / 3) ** 0.5).cdf).pvalue > 0.001


@pytest.mark.parametrize(("a", "b", "start"), [(2, 1, 1), (0.1, 1, 0.3), (0.3, -0.5, 0), (1, 1e-9, 2)])
def test_cir_is_non_central_chi_squared_with_or_without_feller_s_condition(a, b, start):
    run = {"xinit": start, "true_parameter": {"a": a, "b": b}, "grid": [0, 0.1, 1], "method": "exact"}
    draws = ends(setModel("a-b*x", "sqrt(x)"), 10_000, **run)[:, 0]
    scale = -np.expm1(-b) / (4 * b)
    assert stats.kstest(draws / scale, stats.ncx2(4 * a, start * np.exp(-b) / scale).cdf).pvalue > 0.001


def test_cir_without_inflow_is_absorbed_at_zero():
    draws = ends(setModel("0", "sqrt(x)"), 10_000, xinit=0.5, n=3, method="exact")
    assert np.mean(draws == 0) == pytest.approx(np.exp(-1), abs=0.02)


@pytest.mark.parametrize(
    ("model", "words"), [(setModel("-x^3", "1"), "none of them"), (setModel("-1", "sqrt(x)"), "non-negative")]
)
def test_exact_refuses(model, words):
    with pytest.raises(InputError, match=words):
        simulate(model, xinit=1, method="exact")


@pytest.mark.parametrize(("scheme", "substeps", "tolerance"), [(linear, 1, 1e-8), (euler, [100, 200], 0.02)])
def test_scenarios_have_their_own_parameters_states_and_times(scheme, substeps, tolerance):
    rate, start, origin, stretch = np.random.default_rng(1).uniform(0.5, 1, (4, 600, 1))
    run = {"origin": origin[:, 0], "stretch": stretch[:, 0], "substeps": substeps}
    paths = Transition(setModel("-a*t*x"), scheme).sample(rate, start, [0.3, 1], **run)[..., 0]
    times = origin + stretch * [0.3, 1]
    assert paths == pytest.approx(start * np.exp(-rate * (times**2 - origin**2) / 2), rel=tolerance)


def test_the_tamed_scheme_is_eulers_until_a_step_would_overshoot():
    model = setModel("x-x^3", "1")
    assert np.array_equal(ends(model, 100, method="tamed"), ends(model, 100))
    with pytest.warns(PathWarning, match="exploded"):
        ends(model, 100, xinit=30, Terminal=10, n=1000, method="euler")
    # The stationary density is proportional to exp(x^2 - x^4 / 2), whose second moment is 0.8935.
    settled = ends(model, 2000, xinit=30, Terminal=10, n=1000, method="tamed")
    assert np.mean(settled**2) == pytest.approx(0.89, abs=0.07)
