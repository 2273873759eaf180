import pickle

import numpy as np
import pytest
from scipy import stats

from pyuima import coef, logLik, qmleDegenerate, setModel, setSampling, setYuima, simulate
from pyuima.errors import BoundaryWarning, ModelError


def observed(model, truth, nsim=1, n=1000, substeps=30):
    fine, coarse = (setSampling(Terminal=n / 50, n=count) for count in (substeps * n, n))
    return simulate(model, nsim, seed=1, xinit=0.5, true_parameter=truth, sampling=fine, subsampling=coarse)


@pytest.fixture(scope="module")
def oscillator():
    """One noise, a smooth drift that is not linear and depends on time, and a diffusion that depends on the state."""
    model = setModel(["g*v+sin(q)*cos(t)", "-k*q-c*v"], [["0"], ["s*sqrt(1+q^2)"]], state_variable=["q", "v"])
    return observed(model, {"g": 1, "k": 2, "c": 1.5, "s": 0.5})


def test_the_likelihood_is_that_of_the_pair_at_irregular_times(oscillator, thinned):
    path = thinned(oscillator)
    fit, observations = qmleDegenerate(path, joint=True), path.data.observations
    s, k, c, g = coef(fit)[["s", "k", "c", "g"]]
    (q, v), t, h = observations.values[:-1].T, observations.times[:-1], observations.steps
    smooth, rough, squared = g * v + np.sin(q) * np.cos(t), -k * q - c * v, s**2 * (1 + q**2)
    bend = g * rough + np.cos(q) * np.cos(t) * smooth - np.sin(q) * np.sin(t)
    residuals = np.diff(observations.values, axis=0) - np.column_stack([h * smooth + h**2 * bend / 2, h * rough])
    covariances = (squared * np.array([[g**2 * h**3 / 3, g * h**2 / 2], [g * h**2 / 2, h]])).T
    densities = [stats.multivariate_normal.logpdf(r, cov=m) for r, m in zip(residuals, covariances, strict=True)]
    assert logLik(fit) == pytest.approx(sum(densities))


def test_one_step_nearly_reaches_the_joint_estimate(oscillator):
    adaptive, joint = pickle.loads(pickle.dumps(qmleDegenerate(oscillator))), qmleDegenerate(oscillator, joint=True)
    assert adaptive.names == ["s", "k", "c", "g"]
    assert (abs(adaptive.coef - joint.coef) < 0.25 * joint.errors).all()
    assert adaptive.errors == pytest.approx(joint.errors, rel=0.1)


def test_errors_match_the_spread_in_four_equations():
    diffusion = [[0, 0], [0, 0], ["s", 0], ["r", "u"]]
    model = setModel(["g*x3", "e*(x3+x4)", "-k*x1-x3", "-x2-c*x4"], diffusion)
    truth = {"s": 1, "r": 0.3, "u": 0.5, "k": 1, "c": 1, "g": 1, "e": 0.5}
    paths = observed(model, truth, nsim=60)
    fits = [qmleDegenerate(paths[i], start=truth) for i in range(60)]
    scores = np.array([(fit.estimates - list(truth.values())) / fit.errors for fit in fits])
    assert scores.std(axis=0) == pytest.approx(1, abs=0.35)
    assert scores.mean(axis=0) == pytest.approx(0, abs=0.8)


def test_fixed_values_bounds_and_shared_parameters(oscillator):
    assert qmleDegenerate(oscillator, fixed={"s": 0.5, "g": 1}).names == ["k", "c"]
    with pytest.warns(BoundaryWarning, match="'k'"):
        assert qmleDegenerate(oscillator, upper={"k": 0.5}).coef["k"] == 0.5
    model = setModel(["g*v+sin(q)*cos(t)", "-2*g*q-c*v"], ["0", "s*sqrt(1+q^2)"], state_variable=["q", "v"])
    shared = setYuima(oscillator.data, model)
    assert qmleDegenerate(shared).coef.tolist() == qmleDegenerate(shared, joint=True).coef.tolist()


@pytest.mark.parametrize(
    ("drift", "diffusion", "message"),
    [(["x2", "-x1"], ["s", "s"], "qmle fits"), (["-a*x1", "-x2"], ["0", "s"], "must depend on those states")],
)
def test_other_models_are_refused(oscillator, drift, diffusion, message):
    with pytest.raises(ModelError, match=message):
        qmleDegenerate(setYuima(oscillator.data, setModel(drift, diffusion)))
