import numpy as np
import pandas as pd
import pytest

from pyuima import setData, setModel, setYuima, simulate


@pytest.fixture(scope="session")
def truth():
    return {"s": 0.5, "a": 2.0, "b": 1.0}


@pytest.fixture(scope="session")
def vasicek(truth):
    return simulate(setModel("a-b*x", "s"), seed=1, xinit=2, true_parameter=truth, Terminal=40, n=2000)


@pytest.fixture(scope="session")
def thinned():
    """A function that drops about a third of a path's rows at random, which makes its times irregular."""

    def thin(path):
        observations = path.data.observations
        kept = np.random.default_rng(0).random(observations.n + 1) < 0.7
        return setYuima(setData(pd.DataFrame(observations.values[kept], observations.times[kept])), path.model)

    return thin
