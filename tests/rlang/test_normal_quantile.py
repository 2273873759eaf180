import numpy as np
from scipy.special import ndtri

from pyuima.rlang.normal_quantile import normal_quantile


def test_the_quantile_is_exact_to_rounding_far_into_both_tails():
    levels = np.concatenate([np.linspace(0, 1, 10_001)[1:-1], np.geomspace(1e-300, 0.1), 1 - np.geomspace(1e-16, 0.1)])
    np.testing.assert_allclose(normal_quantile(levels), ndtri(levels), rtol=3e-15)
