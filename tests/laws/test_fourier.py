import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import pyuima as yu
from pyuima.errors import ModelError

LEVELS = np.array([1e-4, 0.02, 0.3, 0.5, 0.8, 0.999])


def agrees(law, exact, **values):
    x = exact.ppf(LEVELS)
    np.testing.assert_allclose(yu.cdf(law, x, **values), LEVELS, atol=1e-8)
    np.testing.assert_allclose(yu.dens(law, x, **values), exact.pdf(x), rtol=1e-5)
    np.testing.assert_allclose(exact.cdf(yu.quant(law, LEVELS, **values)), LEVELS, atol=2e-6)


@given(st.floats(0.5, 100))
@settings(max_examples=10)
def test_students_law_at_time_one(nu):
    agrees(yu.setLaw_th(), stats.t(nu), nu=nu)


@given(st.floats(-1000, 1000), st.floats(-8, 8))
@settings(max_examples=10)
def test_any_place_and_scale(place, log_scale):
    scale = 10.0**log_scale
    law = yu.FromCF2yuima_law(lambda u: np.exp(1j * u * place * scale - abs(u) * scale))
    agrees(law, stats.cauchy(place * scale, scale))


@pytest.mark.parametrize("shape", [0.4, 1, 2.5, 300])
def test_a_density_with_a_pole_or_an_edge(shape):
    agrees(yu.FromCF2yuima_law(lambda u, t: (1 - 1j * u) ** -t), stats.gamma(shape), t=shape)


@pytest.mark.parametrize("step", [1, 0.05])
def test_tempered_stable_laws_of_index_a_half_are_inverse_gaussian_and_nig(step):
    a, b = 0.7, 2.0
    delta, gamma = a * np.sqrt(2 * np.pi) * step, np.sqrt(2 * b)
    agrees(f"rpts(z, 0.5, {a}, {b})", stats.invgauss(1 / (delta * gamma), scale=delta**2), t=step)
    x = np.array([-1, 0, 0.3 * step, 2])
    nig = yu.dNIG(x, np.hypot(gamma, 0.5), 0.5, delta, 0.3 * step)
    np.testing.assert_allclose(yu.dens(f"rnts(z, 0.5, {a}, {b}, 0.5, 0.3)", x, t=step), nig, rtol=1e-6)


def test_the_far_tail_of_a_student_increment_is_a_share_of_students():
    assert yu.dens(yu.setLaw_th(0.1), 1e6, nu=4) == pytest.approx(0.1 * stats.t(4).pdf(1e6))


def test_a_law_drives_a_model_at_uneven_times():
    law = yu.FromCF2yuima_law(lambda u, s, t: np.exp(-((s * u) ** 2) * t / 2))
    model = yu.setModel(jump_coeff="1", measure={"df": law}, measure_type="code")
    paths = yu.simulate(model, 500, 1, true_parameter={"s": 2}, grid=[0, 1, 1.25]).paths[..., 0]
    np.testing.assert_allclose(np.diff(paths).std(axis=0), [2, 1], rtol=0.12)


@pytest.mark.parametrize("function", [lambda u: np.exp(np.exp(1j * u) - 1), lambda u: np.exp(1j * u), lambda u: 2 + u])
def test_what_has_no_density_is_refused(function):
    with pytest.raises(ModelError, match="cannot be inverted"):
        yu.dens(yu.FromCF2yuima_law(function), 0)
