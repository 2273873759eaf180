import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def market():
    """Makes two log prices on [0, 1] with unit variances; the second follows the first by `lag` points of the grid."""

    def make(points=4000, seen=0.5, noise=0.0, jump=0.0, rho=0.6, lag=0, seed=1):
        random = np.random.default_rng(seed)
        times = np.arange(points + 1) / points
        first, own = random.normal(size=(2, points + 1 + lag)) / np.sqrt(points)
        second = rho * first + np.sqrt(1 - rho**2) * own
        series = {}
        for name, returns in {"A": first[lag:], "B": second[: points + 1]}.items():
            prices = returns.cumsum() + jump * (times > 0.4) + noise * random.normal(size=points + 1)
            series[name] = pd.Series(prices, times)[random.random(points + 1) < seen]
        return series

    return make
