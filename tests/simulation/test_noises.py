import numpy as np
import pytest
from scipy import stats

from pyuima import rnorm, setLaw, setModel, setPoisson, simulate
from pyuima.errors import InputError, ModelWarning
from pyuima.families.family import family_of
from pyuima.families.fractional.noise import autocovariance
from pyuima.laws.call import parse_law
from pyuima.simulation import loop

PATHS = 10_000


def ends(model, **arguments):
    return simulate(model, PATHS, 1, store="end", **arguments).paths[:, -1].squeeze()


def near_mean(values, expected):
    return abs(values.mean() - expected) < 4 * values.std() / np.sqrt(values.size)


@pytest.mark.parametrize(
    ("intensity", "mean"),
    [("5", 5), ("300", 300), ("9*t^2", 3), ("4*(1+sin(20*pi*t))", 4), ("ifelse(t>0.77, 10, 0)", 2.3)],
)
def test_counts_are_poisson_however_long_the_step(intensity, mean):
    counts = ends(setPoisson(intensity, "dconst(z, 1)"), n=2)
    assert near_mean(counts, mean)
    assert near_mean((counts - mean) ** 2, mean)


def test_a_lone_path_keeps_every_jump():
    obj = simulate(setPoisson(100, "dexp(z, 1)"), seed=1, Terminal=10)
    assert obj.data.observations.values[-1, 0] == pytest.approx(1000, abs=4 * 2000**0.5)


def test_jumps_are_applied_one_by_one():
    doublings = np.log2(ends(setPoisson(6, "dconst(z, 1)", scale="x*z^2"), xinit=1, n=1))
    assert (doublings % 1 == 0).all()
    assert near_mean(doublings, 6)


def test_merton_s_price_is_exact():
    model = setModel("0.1*x", "0.2*x", jump_coeff="x*(exp(z)-1)", measure={"intensity": 3, "df": "dnorm(z, -0.1, 0.3)"})
    logs = np.log(ends(model, xinit=1, n=1, method="exact"))
    assert near_mean(logs, 0.08 - 0.3)
    assert near_mean((logs + 0.22) ** 2, 0.04 + 3 * 0.1)


def test_the_compiled_loop_has_the_same_jumps(monkeypatch):
    model = setModel("-x", "1", jump_coeff="z^2/(1+x^2)", measure={"intensity": "20*t", "df": "dnorm(z, 0, 1)"})
    paths = []
    for seconds in (np.inf, 0):
        monkeypatch.setattr(loop, "COMPILE_SECONDS", seconds)
        paths.append(simulate(model, 30, 1).paths)
    assert np.array_equal(*paths)


@pytest.mark.parametrize(("scale", "expected"), [("2", [0, 2, 2, 8]), ("1+z", [0, 2, 2, 6])])
def test_given_increments_apply_at_every_step(scale, expected):
    obj = simulate(setPoisson(0.001, "dexp(z, 1)", scale), increment_L=[1, 0, 3], n=3)
    assert obj.data.observations.values.ravel().tolist() == expected


@pytest.mark.parametrize(
    ("df", "law"),
    [
        ("rgamma(z, 2, 3)", stats.gamma(4, scale=1 / 3)),
        ("rstable(z, 1, 0, 1, 0.5)", stats.cauchy(1, 2)),
        (setLaw(rng=lambda n, t: rnorm(n, t, t**0.5)), stats.norm(2, 2**0.5)),
    ],
)
def test_levy_increments_add_up_on_an_uneven_grid(df, law):
    totals = ends(setModel(jump_coeff="1", measure={"df": df}), grid=[0, 0.1, 0.5, 2])
    assert stats.kstest(totals, law.cdf).pvalue > 0.001


def test_a_bivariate_law_takes_vectors_and_a_matrix():
    model = setModel(jump_coeff=np.eye(2), measure={"df": "rNIG(z, alpha, beta, 2, mu, Lambda)"})
    shape = np.array([[1.25, 0.75], [0.75, 1.25]])
    totals = ends(model, true_parameter={"alpha": 2, "beta": [0, 0], "mu": [1, -1], "Lambda": shape}, n=4)
    assert totals.mean(axis=0) == pytest.approx([1, -1], abs=0.05)
    assert np.cov(totals.T) == pytest.approx(shape, abs=0.08)


def test_bivariate_jumps_come_together():
    totals = ends(setPoisson(2, "dmvnorm(z, c(1, 0), diag(2))", dimension=2), n=2)
    assert ((totals[:, 0] == 0) == (totals[:, 1] == 0)).all()
    assert near_mean(totals[:, 0], 2)


@pytest.mark.parametrize("measure", [{"intensity": "100*m", "df": "dexp(z, 100/m)"}, {"df": "rgamma(z, 50*m, 50/m)"}])
def test_scenarios_have_their_own_laws(measure):
    m = np.tile([1.0, 3.0, 3.0, 3.0, 2.0, 2.0], 100)
    model = setModel(jump_coeff="1", measure=measure)
    totals = family_of(model).transition(model).sample(m[:, None], [0], [1], substeps=2)
    assert near_mean(totals.ravel() / m**2, 1)
    assert np.std(totals.ravel() / m**2) < 0.2


@pytest.mark.parametrize(
    ("model", "arguments", "words"),
    [
        (setPoisson("1-t", "dexp(z, 1)"), {"Terminal": 2}, "intensity is -"),
        (setPoisson(1e12, "dexp(z, 1)"), {}, "limit"),
        (setPoisson(1e-9, "dexp(z, r)"), {"true_parameter": {"r": -1}}, "rate"),
        (setModel(jump_coeff="1", measure={"df": "rGH(z, 1, 2, 0, 1, 0)"}), {}, "code"),
        (setModel("-x", jump_coeff="1", measure={"df": "rIG(z, 1, 1)"}), {"method": "exact"}, "exact"),
        (setModel("0", "1", hurst=np.nan), {}, "Hurst index is unknown"),
        (setModel("0", "1", hurst=0.7), {"method": "milstein"}, "Brownian"),
        (setModel("0", "1", hurst=0.7), {"methodfGn": "Cholesky", "n": 10**5}, "limited to 5000"),
    ],
)
def test_refusals(model, arguments, words):
    with pytest.raises(InputError, match=words):
        simulate(model, **arguments)


@pytest.mark.parametrize("hurst", [0.1, 0.7, 0.98])
@pytest.mark.parametrize(
    "arguments",
    [{"Initial": 9, "Terminal": 11, "n": n} for n in (1, 7)]
    + [{"n": 5, "methodfGn": "Cholesky"}, {"grid": [2, 2.1, 3, 3.2, 5]}],
)
def test_fractional_motion_has_its_covariance(hurst, arguments):
    ensemble = simulate(setModel("0", "1"), PATHS, 1, hurst=hurst, **arguments)
    t = ensemble.times[1:] - ensemble.times[0]
    covariance = (t[:, None] ** (2 * hurst) + t ** (2 * hurst) - abs(t[:, None] - t) ** (2 * hurst)) / 2
    white = np.linalg.solve(np.linalg.cholesky(covariance), ensemble.paths[:, 1:, 0].T)
    assert white @ white.T / PATHS == pytest.approx(np.eye(len(t)), abs=0.06)


def test_far_autocovariances_keep_their_digits():
    assert autocovariance(0.9, 10**6)[-1] == pytest.approx(0.9 * 0.8 * 1e6**-0.2, rel=1e-8)


def test_an_unknown_hurst_index_stays_unknown():
    assert simulate(setModel("-x", "1", hurst=np.nan), hurst=0.7).model.hurst is None


def test_rough_multiplicative_noise_warns():
    with pytest.warns(ModelWarning, match="does not converge"):
        simulate(setModel("0", "0.1*x", hurst=0.3), seed=1, xinit=1)


@pytest.mark.parametrize(
    "text",
    """beta(z,a,2) bgamma(z,a,1,1,1) binom(z,5,a) cauchy(z,a,1) chisq(z,9*a) const(z,a) exp(z,a) gamma(z,a,1)
    GH(z,1,2,a,1,0) GIG(z,1,a,a) IG(z,a,1) lnorm(z,a,1) logis(z,a,1) NIG(z,1,a,1,0) norm(z,0,a) nts(z,a,1,1,1,0)
    pois(z,5*a) pts(z,a,1,1) stable(z,2*a,0.5,1,0) t(z,a) unif(z,0,a) vgamma(z,1,2,a,0) weibull(z,a,1)
    NIG(z,2,c(a,0),1,c(0,0),diag(2))""".split(),  # noqa: SIM905
)
def test_each_jump_may_have_parameters_of_its_own(text):
    law, rng, values = parse_law(f"r{text}"), np.random.default_rng(1), np.tile([0.3, 0.8], 1000)
    draws = law.draw_each(rng, values[None])[:, 0]
    for a in (0.3, 0.8):
        alone = law.law([a]).draw(rng, 1000).reshape(1000, -1)[:, 0]
        assert stats.ks_2samp(draws[values == a], alone, method="asymp").pvalue > 1e-3
    assert law.exists(np.array([[0.3, np.nan, 0.8]])).tolist() == [True, False, True]
