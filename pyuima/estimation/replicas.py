"""Simulated data sets like a fit's own, by which tests and intervals are calibrated."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast, Positions
from pyuima.estimation.covariance import solve_positive
from pyuima.estimation.problem import Problem
from pyuima.observations.observations import Observations
from pyuima.rlang.random import own_stream

#: So many replicas give a 95% limit to about a tenth of a standard error.
COUNT = 200


@dataclass(frozen=True, eq=False)
class Replicas(ABC):
    """A family's way to simulate data like those of `problem`, and a quick log-likelihood that is true of them."""

    problem: Problem

    @abstractmethod
    def simulated(self, theta: Array, count: int) -> list[Observations]:
        """Data sets at `theta`, from the current random stream. There are none if they would take too long."""

    @abstractmethod
    def contrast(self, observations: Observations, theta: Array) -> Contrast:
        """The log-likelihood of the real data or of a replica, which will be evaluated near `theta`."""

    @property
    def rates(self) -> list[Positions]:
        """The free parameters that set how long the process remembers, in groups whose biases are independent."""
        return [self.problem.free]

    def at(self, theta: Array) -> list[Observations]:
        """The replicas at `theta`. They are always alike, and the user's random stream is left alone."""
        with own_stream(1):
            return self.simulated(theta, COUNT)

    def scores(self, theta: Array) -> tuple[Array, Array]:
        """Rao's statistics at the true `theta`, a row for each replica that has them.

        The first array holds the signed statistic of each free parameter, with the others as nuisance parameters. The
        second holds the statistic of all at once. They are the likelihood ratios, for the price of no search, if the
        log-likelihood is quadratic in any coordinates, however much its curvature varies from one replica to the next.
        """
        rows = np.array(list(self._scores(theta))).reshape(-1, len(self.problem.free) + 1)
        rows = rows[np.isfinite(rows).all(axis=1)]
        return rows[:, :-1], rows[:, -1]

    def _scores(self, theta: Array) -> Iterator[list[float]]:
        identity = np.eye(len(self.problem.free))
        for observations in self.at(theta):
            point = self.contrast(observations, theta).expand(theta, self.problem.free)
            if (covariance := solve_positive(point.information, identity)) is not None:
                step = covariance.dot(point.gradient)
                yield [*(step / np.sqrt(covariance.diagonal())), step.dot(point.gradient)]
