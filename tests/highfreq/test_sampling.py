import numpy as np
import pandas as pd
import pytest

from pyuima import noisy_sampling, poisson_random_sampling, set_seed, setData
from pyuima.errors import InputError
from pyuima.highfreq import sampling

UNEVEN = [pd.Series([0.0, 1, 3, 6], np.arange(4) / 3), pd.Series([10.0, 20, 40], [0, 0.5, 1])]


def values(data):
    return [list(series) for series in data.zoo_data]


def test_poisson_sampling_gives_r_s_ticks():
    set_seed(1)
    found = poisson_random_sampling(setData(np.c_[0:21, 100:121], delta=1 / 20), rate=[0.3, 0.5], n=20)
    assert values(found) == [[1, 5, 6, 7, 17], [100, 101, 102, 105, 106, 109, 117]]


def test_poisson_sampling_keeps_the_expected_share_with_its_dates():
    set_seed(1)
    prices = pd.Series(np.arange(50_000.0), pd.date_range("2024-01-02 09:30", periods=50_000, freq="s"), name="A")
    (kept,) = poisson_random_sampling(prices, rate=0.5).zoo_data
    assert len(kept) / len(prices) == pytest.approx(1 - np.exp(-0.5), abs=0.01)
    pd.testing.assert_series_equal(kept, prices[kept.index])


@pytest.mark.parametrize("batch", [4, 1000])
def test_noise_gives_r_s_numbers(batch, monkeypatch):
    monkeypatch.setattr(sampling, "BATCH_DRAWS", batch)
    set_seed(1)
    first, second = values(noisy_sampling(UNEVEN, var_adj=[[1, 0.6], [0.6, 1]]))
    assert first == pytest.approx([-0.53623315, 0.71172518, 3.69589457, 6.44966186])
    assert second == pytest.approx([9.9761173, 19.3258349, 39.8923612])


def test_endogenous_and_further_noise():
    assert values(noisy_sampling(UNEVEN, end_coef=[1, 2], n=[4, 9])) == [[0, 3, 7, 12], [10, 80, 160]]
    assert values(noisy_sampling(UNEVEN, znoise=UNEVEN)) == [[0, 2, 6, 12], [20, 40, 80]]


def test_noise_has_the_stated_moments():
    set_seed(1)
    covariance = np.array([[2, 1], [1, 3]])
    noise = values(noisy_sampling(np.zeros((50_000, 2)), covariance, "rexp", 1, rate=1, n=100, order_adj=1))
    np.testing.assert_allclose(100 * np.cov(noise), covariance, atol=0.1)
    np.testing.assert_allclose(np.mean(noise, axis=1), 0, atol=0.005)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (poisson_random_sampling, {"rate": 0}, "rate must be"),
        (poisson_random_sampling, {"rate": 1e12}, "limit is"),
        (noisy_sampling, {"var_adj": [[1, 2], [2, 1]]}, "covariance matrix"),
        (noisy_sampling, {"rng": "print"}, "rng='print' is unknown"),
        (noisy_sampling, {"sdev": 2}, "sdev"),
        (noisy_sampling, {"znoise": [[1, 2], [1, 2]]}, "znoise needs"),
    ],
)
def test_bad_arguments_are_named(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(UNEVEN, **arguments)
