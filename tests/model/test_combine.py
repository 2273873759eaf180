import numpy as np
import pytest

import pyuima as yu
from pyuima.errors import InputError, ModelError


def test_rbind_gives_each_model_its_own_noise_and_links_the_states():
    first, second = (
        yu.setModel("-a*x", "s", xinit=2),
        yu.setModel("-b*y+x+r", "u", solve_variable="y", time_variable="r"),
    )
    whole = yu.setModel(["-a*x", "-b*y+x+t"], ["s", "u"], solve_variable=["x", "y"], xinit=[2, 0])
    assert yu.rbind(first, second) == whole
    with pytest.raises(ModelError, match="share the state 'x'"):
        yu.rbind(first, first)


def test_cbind_keeps_each_series_on_its_own_times():
    one, two = yu.simulate(yu.setModel("-x", "1"), n=10), yu.simulate(yu.setModel(["0", "0"], ["1", "1"]), n=20)
    joined = yu.cbind(one, two.data)
    assert (yu.dim(joined), yu.length(joined), yu.lengths(joined).tolist()) == (3, 11, [11, 21, 21])
    np.testing.assert_array_equal(yu.get_zoo_data(joined)[2], yu.get_zoo_data(two)[1])
    with pytest.raises(InputError, match="not a list"):
        yu.length([1])
