import numpy as np
from numpy.testing import assert_allclose

from pyuima.numerics.differences import adapted, hessian, jacobian, slope_and_bend


def test_derivatives_of_known_functions():
    x = np.array([0.5, 2.0])
    assert_allclose(slope_and_bend(np.log, x, 2e-3 * x), [np.log(x), 1 / x, -1 / x**2], rtol=1e-8)
    assert_allclose(jacobian(np.cumprod, x, np.array([1e-4, 0])), [[1, 2], [0, 0]])
    matrix, shifts = np.array([[2.0, -1], [-1, 3]]), np.diag([0.1, -7])
    assert_allclose(hessian(lambda s: s @ matrix @ s, shifts, (shifts @ matrix @ shifts).diagonal()), matrix)


def test_shifts_adapt_to_any_unit_and_turn_at_an_edge():
    def probe(shifts):
        return np.where(shifts[:, 2] > 0, np.nan, shifts @ [1e-7, 1e7, 1])

    shifts, effects = adapted(probe, np.eye(3), probe(np.eye(3)), abs, (0.1, 10))
    assert_allclose(shifts.diagonal(), [1e7, 1e-7, -1])
    assert_allclose(effects, [1, 1, -1])
