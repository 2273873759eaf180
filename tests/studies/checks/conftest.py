import pytest

from pyuima import NAMED_MODELS, simulate


@pytest.fixture(scope="session")
def path_of():
    """Data from a named model, exact unless `options` say otherwise."""

    def data(name, n, delta, seed=1, values=None, **options):
        entry = NAMED_MODELS[name]
        truth = {**entry.example, **(values or {})}
        options = {"method": "exact", "xinit": entry.xinit, **options}
        return simulate(entry.model, seed=seed, true_parameter=truth, n=n, delta=delta, **options).data

    return data
