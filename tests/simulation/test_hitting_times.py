import numpy as np
import pytest

import pyuima as yu


def test_each_noise_moves_by_the_root_of_the_step_when_a_brownian_motion_would():
    path = yu.simulate(yu.setModel(["0", "0"], ["1", "2"]), seed=1, space_discretized=True, Terminal=100, n=10_000)
    times, moves = path.data.observations.times, np.diff(path.data.observations.values, axis=0)
    assert times[-2] < 100 <= times[-1]
    for own, size in zip(moves.T, (0.1, 0.2), strict=True):
        np.testing.assert_allclose(abs(own[own != 0]), size)
        waits = np.diff(times[1:][own != 0]) / 0.01
        assert [waits.mean(), waits.var(), own.mean()] == pytest.approx([1, 2 / 3, 0], abs=0.05)
