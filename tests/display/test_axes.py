"""Every plot treats the caller's axes alike."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure

from pyuima import (
    ae,
    clusterSeries,
    kmCoefficients,
    plot,
    predict,
    profile,
    qmle,
    residuals,
    setModel,
    setPanel,
    simulate,
)
from pyuima.errors import InputError

MODEL = setModel(["-a*x1", "-a*x2"], ["s", "s"])
TRUTH = {"a": 5, "s": 1}


@pytest.fixture(scope="module")
def fit():
    return qmle(simulate(MODEL, seed=1, true_parameter=TRUTH, Terminal=40, n=4000), joint=True)


@pytest.mark.parametrize(
    ("make", "count"),
    [
        (lambda fit: predict(fit, n_ahead=3, nsim=20, seed=1), 2),
        (residuals, 6),
        (profile, 2),
        (lambda fit: clusterSeries(fit.data), 2),
        (lambda fit: kmCoefficients(fit.data, series=fit.data.names[0]), 2),
        (lambda fit: ae(MODEL, true_parameter=TRUTH), 2),
    ],
)
def test_too_few_axes_are_refused_and_spare_ones_are_left_alone(fit, make, count):
    result = make(fit)
    with pytest.raises(InputError, match=f"needs {count} axes in ax, not {count - 1}"):
        plot(result, ax=Figure().subplots(count - 1))
    *used, spare = axes = Figure().subplots(count + 1)
    assert list(plot(result, ax=axes)) == used
    assert all(panel.has_data() for panel in used)
    assert spare.get_visible()
    assert not spare.has_data()


def test_a_figure_is_refused_as_axes(fit):
    with pytest.raises(InputError, match="ax must hold matplotlib's axes, not a Figure"):
        plot(fit.data, ax=Figure())


def test_series_share_the_axes_that_are_given(fit):
    assert len(plot(fit.data, ax=Figure().subplots()).lines) == 2


def test_dollar_signs_in_the_name_of_a_panels_series_are_text():
    panel = setPanel({"a": np.arange(3.0), "b": np.arange(3.0)}).named(["US$_/_CA$"])
    (ax := plot(panel)).figure.canvas.draw()
    plt.close(ax.figure)
    assert ax.get_ylabel() == "US$_/_CA$"
