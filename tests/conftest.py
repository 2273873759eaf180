import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from pyuima import NAMED_MODELS, setData, setModel, setYuima, simulate

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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


@pytest.fixture(scope="session")
def path_of():
    """Data from a named model, exact unless `options` say otherwise."""

    def data(name, n, delta, seed=1, values=None, **options):
        entry = NAMED_MODELS[name]
        truth = {**entry.example, **(values or {})}
        options = {"method": "exact", "xinit": entry.xinit, **options}
        return simulate(entry.model, seed=seed, true_parameter=truth, n=n, delta=delta, **options).data

    return data
