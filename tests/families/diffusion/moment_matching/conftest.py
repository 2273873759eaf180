import pytest

from pyuima import setModel, setSampling, simulate


@pytest.fixture(scope="session")
def sampled():
    """Simulates n steps of a model, exactly or else with `refine` substeps."""

    def run(drift, diffusion, truth, step, n, refine=None, seed=1, xinit=1, **options):
        drawing = {"method": "exact"} if refine is None else {"refine": refine}
        model, sampling = setModel(drift, diffusion, **options), setSampling(n=n, delta=step)
        return simulate(model, xinit=xinit, true_parameter=truth, sampling=sampling, seed=seed, **drawing)

    return run


@pytest.fixture(scope="session")
def coarse_ou(sampled):
    return sampled("-gamma*x", "D", {"gamma": 1, "D": 1}, 1, 10_000)
