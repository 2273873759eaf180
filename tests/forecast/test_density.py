import numpy as np
import pytest
from scipy import integrate, stats

from pyuima import fitModel, namedModel, setModel, simulate, transitionDensity
from pyuima.errors import ConvergenceWarning, InputError, ModelError

WELL = setModel("x-x^3", "0.7")
MERTON = {"mu": 0.1, "sigma": 0.15, "lambda": 5.0, "m": -0.02, "s": 0.08}


def test_the_arguments_broadcast():
    table = transitionDensity(WELL, [[-1], [0.5]], [0, 0.8, 1], 0.5)
    assert table.shape == (2, 3)
    assert transitionDensity(WELL, 0.5, 0.8, 0.5, log=True) == pytest.approx(np.log(table[1, 1]), abs=1e-5)


def test_two_steps_make_one():
    middle = np.linspace(-2.2, 2.2, 201)
    both = transitionDensity(WELL, middle, 0.8, 0.4) * transitionDensity(WELL, -0.5, middle, 0.6)
    assert np.trapezoid(both, middle) == pytest.approx(transitionDensity(WELL, -0.5, 0.8, 1.0), rel=1e-5)


def test_a_fit_gives_its_estimates_unless_they_are_overruled():
    fit = fitModel("ou", simulate(namedModel("ou"), seed=1, true_parameter={"kappa": 2, "sigma": 0.5}, Terminal=20))
    expected = stats.norm.pdf(0.1, 0.3, fit.coef["sigma"])
    assert transitionDensity(fit, 0.1, 0.3, 1, {"kappa": 0}) == pytest.approx(expected)


def test_a_linear_system():
    model = setModel(["v", "0"], [["0"], ["1"]], state_variable=["x", "v"])
    law = stats.multivariate_normal([2, 1], [[8 / 3, 2], [2, 2]])
    assert transitionDensity(model, [[1, 0], [3, 2]], [0, 1], 2) == pytest.approx(law.pdf([[1, 0], [3, 2]]))


def test_there_is_no_density_outside_the_state_space():
    assert transitionDensity(setModel("1-x", "x^0.7"), [-1, 1], 0.5, 1)[0] == 0
    assert transitionDensity(setModel("-tan(x)", "1"), 2, 1, 1) == 0
    negative = transitionDensity(setModel("0", "x"), [-2, 2], -1, 1)
    assert negative == pytest.approx([stats.lognorm.pdf(2, 1, scale=np.exp(-0.5)), 0], rel=1e-5)


def merton(x, tau):
    counts = np.arange(400)[:, None]
    parts = stats.norm.pdf(x, 0.1 * tau - 0.02 * counts, np.sqrt(0.15**2 * tau + 0.08**2 * counts))
    return (stats.poisson.pmf(counts, 5 * tau) * parts).sum(axis=0)


@pytest.mark.parametrize("tau", [1e-6, 0.004, 30, [0.01, 0.1, 1, 2, 5]])
def test_mertons_mixture(tau):
    x = np.array([-0.5, -0.1, 0, 0.01, 0.35])
    found = transitionDensity(namedModel("merton"), x, 0, tau, MERTON)
    assert found == pytest.approx(merton(x, np.array(tau)), rel=1e-5)


def test_jumps_in_proportion():
    jumps = {"intensity": "5", "df": "dnorm(z, -0.02, 0.08)"}
    model, x = setModel("0.11125*x", "0.15*x", jump_coeff="x*(exp(z)-1)", measure=jumps), np.array([0.7, 1, 1.2])
    assert transitionDensity(model, x, 1, 0.1) == pytest.approx(merton(np.log(x), 0.1) / x, rel=1e-5)


def test_jumps_that_decay_reach_a_gamma_law():
    model = setModel("-2*x", "0.4", jump_coeff="1", measure={"intensity": "6", "df": "dexp(z, 4)"})

    def blurred(x):
        return integrate.quad(lambda y: stats.gamma.pdf(y, 3, scale=0.25) * stats.norm.pdf(x - y, 0, 0.2), 0, 6)[0]

    assert transitionDensity(model, [0, 1, 3], 0, 10) == pytest.approx([*map(blurred, [0, 1, 3])], rel=1e-5)


def test_a_wide_grid_gives_zeros_without_remark():
    x = np.linspace(0, 5, 500)
    assert np.trapezoid(transitionDensity(setModel("1-x", "0.3*x^0.8"), x, 1, 0.01), x) == pytest.approx(1, abs=1e-6)


def test_paths_that_explode_are_lost():
    model, middle = setModel("x^2", "1"), np.linspace(-3, 4, 141)
    both = transitionDensity(model, middle, 0, 0.5) * transitionDensity(model, 1, middle, 0.5)
    assert np.trapezoid(both, middle) == pytest.approx(transitionDensity(model, 1, 0, 1), rel=1e-5)


def test_paths_that_cross_a_zero_of_the_diffusion_get_a_warning():
    with pytest.warns(ConvergenceWarning, match="unknown, at x = 0.5"):
        transitionDensity(setModel("1-x", "0.5*x"), 0.5, -1, 1)


def test_it_says_where_the_accuracy_is_missed():
    with pytest.warns(ConvergenceWarning, match="1 of 2 densities .* x = 40 from x0 = 0.8"):
        transitionDensity(WELL, [1, 40], 0.8, 1, log=True)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((WELL, 0, 0, 0), InputError, "tau must be positive"),
        ((WELL, "a", 0, 1), InputError, "x must be"),
        ((WELL, [0, 1], [0, 1, 2], 1), InputError, "broadcast"),
        ((WELL, np.zeros((10**4, 1)), np.zeros(10**4), 1), InputError, "from 1 to"),
        (("well", 0, 0, 1), InputError, "object must be"),
        ((setModel("1", "sqrt(x)"), 1, -1, 1), ModelError, "x0 = -1"),
        (
            (setModel("-x^3", "1", jump_coeff="1", measure={"intensity": "1", "df": "dconst(z,1)"}), 0, 0, 1),
            ModelError,
            "cannot",
        ),
        ((setModel("-x", "0"), 1, 1, 1), ModelError, "No density"),
        ((setModel(["-x^3", "x"], ["1", "1"], state_variable=["x", "y"]), [1, 1], [0, 0], 1), ModelError, "cannot"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        transitionDensity(*arguments)
