import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pyuima import kmCoefficients, plot, setData
from pyuima.errors import InputError


@pytest.mark.parametrize("lag", [1, 6])
def test_standard_errors_are_right_even_where_increments_overlap(sampled, lag):
    x0, tau, count = np.array([-0.7, 0, 0.7]), 0.1 * lag, 100
    shift = x0 * np.expm1(-tau)
    truths = {"drift": shift / tau, "diffusion": np.sqrt((shift**2 - np.expm1(-2 * tau) / 2) / tau)}
    paths = (sampled("-x", "1", {}, 0.1, 4000, seed=seed) for seed in range(count))
    tables = [kmCoefficients(path, lag, x0).table for path in paths]
    for name, truth in truths.items():
        scores = np.array([(table[name] - truth) / table[f"{name}_se"] for table in tables])
        assert_allclose(scores.std(), 1, atol=0.15)
        assert_allclose(scores.mean(axis=0), 0, atol=0.5)


def test_rates_are_per_unit_time_with_uneven_steps():
    times = np.random.default_rng(0).exponential(1, 500).cumsum()
    table = kmCoefficients(setData(pd.Series(3 * times, times)), x0=[500, 900]).table
    assert_allclose(table.drift, 3)
    assert_allclose(table.drift_se, 0, atol=1e-12)


def test_thin_regions_are_marked_and_the_bandwidth_is_shown(coarse_ou):
    result = pickle.loads(pickle.dumps(kmCoefficients(coarse_ou, lag=[1, 2], x0=[0, 2.9, 50], bandwidth=0.25)))
    assert result.table.thin.tolist() == [False, True, True] * 2
    assert result.drift.isna().equals(result.diffusion.isna())
    assert result.drift[1].isna().tolist() == [False, True, True]
    assert "bandwidth 0.25" in repr(result)
    assert "too few data" in plot(result)[0].get_legend_handles_labels()[1]


def test_one_of_several_series_is_chosen_by_name(coarse_ou):
    x = coarse_ou.data.observations.values[:, 0]
    both = setData(pd.DataFrame({"x": x, "twice": 2 * x}))
    assert_allclose(kmCoefficients(both, series="twice").diffusion, 2 * kmCoefficients(coarse_ou).diffusion)
    with pytest.raises(InputError, match="'x', 'twice'"):
        kmCoefficients(both)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lag": 0}, "lag must be"),
        ({"lag": 10**6}, "too few"),
        ({"bandwidth": -1}, "positive"),
        ({"bandwidth": 1e-9}, "wider"),
        ({"x0": "a"}, "finite"),
        ({"obj": setData(np.ones(99))}, "constant"),
        ({"obj": [1, 2]}, "too few"),
    ],
)
def test_refusals(coarse_ou, arguments, message):
    with pytest.raises(InputError, match=message):
        kmCoefficients(**{"obj": coarse_ou} | arguments)


@pytest.mark.parametrize("lag", [1, [1, 2, 3, 4]])
def test_the_legend_lies_above_every_error_bar(coarse_ou, lag):
    result = kmCoefficients(coarse_ou, lag=lag)
    ax = plot(result)[0]
    ax.figure.canvas.draw()
    box = ax.get_legend().get_window_extent().transformed(ax.transData.inverted())
    assert box.y0 > (result.table.drift + 1.96 * result.table.drift_se).max()
