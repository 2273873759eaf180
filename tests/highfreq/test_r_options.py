"""Arguments of R yuima 1.15.34 that the reference cases leave out. The numbers are R's."""

import numpy as np
import pandas as pd
import pytest

from pyuima import cce, cce_factor, get_zoo_data, lmm, noisy_sampling, rnorm, set_seed
from pyuima.errors import InputError


@pytest.fixture
def walks():
    set_seed(1)
    return pd.DataFrame({name: rnorm(400).cumsum() / 20 for name in "abc"}, np.arange(1, 401) / 400)


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [
        (0.004, [0.279443845399, -0.029792473548, 0.307206905303]),
        (
            [0.002 + 2e-5 * np.arange(800), 0.008 - 5e-6 * np.arange(800)],
            [0.408325171806, -0.045165562487, 0.489039779968],
        ),
    ],
)
def test_pthy_bounds_the_weighted_sums_of_returns(walks, threshold, expected):
    found = cce(walks[["a", "b"]], "PTHY", theta=0.5, threshold=threshold).covmat.to_numpy()
    assert found[np.triu_indices(2)] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0.90470565971, -0.12942080483, 0.83658096139]),
        ({"samp_adj": 0.002}, [0.90597180743, -0.12958699633, 0.83761920900]),
        ({"samp_adj": np.arange(1, 9).reshape(4, 2).T / 1000}, [0.90042511434, -0.12837486869, 0.83291796715]),
    ],
)
def test_lmm_caps_its_pilot_and_takes_sampling_factors(walks, options, expected):
    found = lmm(walks[["a", "b"]], block=4, freq=5, noise_var=[0.001, 0.002], **options).covmat.to_numpy()
    assert found[np.triu_indices(2)] == pytest.approx(expected, rel=1e-8)


def test_one_penalty_is_the_smallest(walks):
    found = cce_factor(walks.assign(b=walks.a + walks.b, c=walks.a - walks.b + walks.c), nlambda=1).covmat_y
    assert found.iloc[0].tolist() == pytest.approx([0.93814673064, 0.91672583329, 0.84912028248], rel=1e-3)


def test_noise_comes_from_any_of_r_s_samplers():
    set_seed(1)
    (noise,) = get_zoo_data(noisy_sampling(np.zeros(20_000), 1, "rchisq", mean_adj=3, df=3))
    assert [noise.mean(), noise.var(), noise.min()] == pytest.approx([0, 6, -3], abs=0.3)
    with pytest.raises(InputError, match="rchisq also needs 'df'"):
        noisy_sampling(np.zeros(5), 1, "rchisq")
