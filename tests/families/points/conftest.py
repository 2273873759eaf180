import numpy as np
import pytest

from pyuima import setLaw, setModel


def ones(n):
    return np.ones((n, 2))


@pytest.fixture(scope="session")
def with_covariate():
    """Equations for a covariate X and a counter N. The covariate may jump with the counter."""

    def equations(drift="0", diffusion="0", at_events="0"):
        jumps = {"jump_coeff": [["0", at_events], ["0", "1"]], "measure": {"df": setLaw(rng=ones, dim=2)}}
        return setModel([drift, "0"], [diffusion, "0"], state_variable=["X", "N"], **jumps)

    return equations
