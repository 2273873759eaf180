"""The autocorrelations of squared returns over units of time: in the data, in the model, and the distance between."""

import math
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pyuima.arrays import Array
from pyuima.errors import DataError
from pyuima.estimation.contrasts.contrast import Contrast
from pyuima.families.cogarch.coefficients import Layout
from pyuima.families.companion.matrices import companion, exponential, stationary_covariance
from pyuima.families.levy.noise import SLACK
from pyuima.numerics.blocks import slices
from pyuima.numerics.exponentials import recursion
from pyuima.observations.path import ObservedPath

#: Fewer returns would give fewer than ten lags.
FEWEST_RETURNS = 100
#: The products of squared returns are formed for this many times at once.
ROWS_AT_ONCE = 2000


class SquaredReturns:
    """Those between the first observations of consecutive whole units of time."""

    def __init__(self, path: ObservedPath, most_lags: float, from_first_row: bool) -> None:
        times = path.times - path.times[0] * from_first_row
        rows = np.flatnonzero(np.diff(np.floor(times + SLACK), prepend=-np.inf))
        usual = float(np.median(path.steps))
        if len(rows) <= FEWEST_RETURNS or usual > 1 + SLACK:
            raise DataError(
                f"gmm needs at least {FEWEST_RETURNS} returns over one unit of time each, but the data span "
                f"{times[-1] - times[0]:.4g} units in steps of {usual:.3g}. Count time in a unit near the step: give "
                "setData delta=1, or another unit=."
            )
        self.squares = np.diff(path.values[rows, 0]) ** 2
        self.lags = int(min(math.isqrt(len(self.squares)), most_lags))
        self.count = len(self.squares) - self.lags
        self.mean, self.variance = self.squares.mean(), self.squares.var()
        if not self.variance > 2 * self.mean**2:
            raise DataError("The returns have a kurtosis of 3 or less, which no COGARCH model gives. Use qmle.")
        self.centred = (self.squares - self.squares[: self.count].mean()) / self.squares[: self.count].std()
        self.correlations = np.correlate(self.centred[1:], self.centred[: self.count]) / self.count

    @property
    def excess(self) -> float:
        """The share of the squares' variance that normal returns would not have."""
        return float(1 - 2 * self.mean**2 / self.variance)

    @cached_property
    def covariance(self) -> Array:
        """Of the products whose means are the `correlations`."""
        later, total = sliding_window_view(self.centred[1:], self.lags), np.zeros((self.lags, self.lags))
        for rows in slices(self.count, ROWS_AT_ONCE):
            products = later[rows] * self.centred[rows, None]
            total += products.T @ products
        return total / self.count - np.outer(self.correlations, self.correlations)

    def influences(self, weights: Array, fitted: Array) -> tuple[Array, Array]:
        """Each time's share in the error of each row of `weights` times (`correlations` - `fitted`), and of `mean`."""
        own, moves = self.centred[: self.count], self.squares[: self.count] - self.mean
        products = np.array([own * np.correlate(self.centred[1:], row) for row in weights]).reshape(-1, self.count)
        products -= np.outer(weights @ self.correlations, own**2)
        excess = (self.mean * (moves**2 / self.variance - 1) - 2 * moves) * 2 * self.mean / self.variance
        return (products - np.outer(weights @ fitted, excess / self.excess)) / self.count, moves / self.count


def model_correlations(layout: Layout, theta: Array, returns: SquaredReturns) -> Array:
    """excess a' F1 exp(C (k - 1)) F1 u / (1 + 6 a' F2 u) at the lags k; NaN if the variance has no mean."""
    coefficients, q = layout(theta[None]), layout.info.q
    if not coefficients.has_mean()[0]:
        return np.full(returns.lags, np.nan)
    slope, weights, last = companion(coefficients.feedback()[0]), coefficients.weights[0], np.eye(q)[-1]
    u = stationary_covariance(coefficients.feedback()[0]) @ weights + last
    # The first block row of this exponential is exp(C) and its first and second integrals, F1 and F2.
    joined = np.eye(3 * q, k=q)
    joined[:q, :q] = slope
    factor, first, second = np.hsplit(exponential(joined)[:q], 3)
    decayed = recursion(first @ u, factor, np.zeros((returns.lags - 1, q)))
    return returns.excess * decayed @ (weights @ first) / (1 + 6 * weights @ second @ u)


class Distance(Contrast):
    """Minus a distance between the correlations, about as large as a log-likelihood. This one is "L2"."""

    is_smooth = True

    def __init__(self, layout: Layout, returns: SquaredReturns) -> None:
        self.layout, self.returns, self.seen = layout, returns, returns.correlations

    def fitted(self, theta: Array) -> Array:
        return model_correlations(self.layout, theta, self.returns)

    def terms(self, theta: Array) -> Array:
        return -(np.log(self.fitted(theta)[self.seen > 0] / self.seen[self.seen > 0]) ** 2)

    def objective(self, theta: Array) -> float:
        return -self.value(theta)

    def metric(self, theta: Array) -> Array:
        """The weights of small errors in the correlations, up to a factor."""
        return np.diag((self.seen > 0) / self.fitted(theta) ** 2)


class AbsoluteDistance(Distance):
    is_smooth = False

    def terms(self, theta: Array) -> Array:
        return -abs(self.fitted(theta) - self.seen) * math.sqrt(self.returns.count)

    def objective(self, theta: Array) -> float:
        return super().objective(theta) / math.sqrt(self.returns.count)

    def metric(self, theta: Array) -> Array:
        return np.eye(len(self.seen))


class WeightedDistance(Distance):
    """g' Omega^-1 g, where Omega is the products' covariance plus g g', with that g at `first` if it is given.

    If Omega moves with g, the distance is d / (1 + d), where d has the covariance alone. So both have one minimum.
    """

    def __init__(self, layout: Layout, returns: SquaredReturns, first: Array | None = None) -> None:
        super().__init__(layout, returns)
        gap, self.is_updated = 0 * self.seen if first is None else self.fitted(first) - self.seen, first is None
        self.whitening = np.linalg.inv(np.linalg.cholesky(returns.covariance + np.outer(gap, gap)))

    def terms(self, theta: Array) -> Array:
        return -((self.whitening @ (self.fitted(theta) - self.seen)) ** 2) * self.returns.count / 2

    def objective(self, theta: Array) -> float:
        distance = 2 * super().objective(theta) / self.returns.count
        return distance / (1 + distance * self.is_updated)

    def metric(self, theta: Array) -> Array:
        return self.whitening.T @ self.whitening
