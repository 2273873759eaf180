import numpy as np
import pytest
from scipy import linalg

from pyuima.numerics.krylov import LARGE_MATRIX, SPAN, Evolution


@pytest.mark.parametrize("size", [40, LARGE_MATRIX + 1])
def test_the_heat_equation_follows_its_exponential(size):
    matrix = size**2 * (np.eye(size, k=1) + np.eye(size, k=-1) - 2 * np.eye(size))
    start, times = np.abs(np.linspace(-1, 2, size)), np.array([0.02, 0.1])
    evolution = Evolution(matrix.copy(), start[None], 0.1)
    exact = [linalg.expm(time * matrix) @ start for time in times]
    assert evolution.solutions(times) @ evolution.basis[:, 0] == pytest.approx(np.array(exact), abs=1e-7)


def test_a_singular_resolvent_gives_no_numbers():
    with np.errstate(all="ignore"):
        evolution = Evolution(np.array([[0.5, -0.5], [-0.5, 0.5]]), np.array([[1.0, 2.0]]), 3 * SPAN)
        assert np.isnan(evolution.solutions(np.ones(1))).all()
