"""`qgv` and `mmfrac`: moment estimates for an equation driven by fractional Brownian motion."""

import math
from dataclasses import replace

import numpy as np

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.errors import DataError, DiscretisationWarning, ModelError
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import FINER, notable
from pyuima.families.family import problem_of
from pyuima.families.fractional import variations
from pyuima.families.fractional.coefficients import Formula, diffusion_shape, linear_drift
from pyuima.families.fractional.fit import FractionalFit, fractional_fit
from pyuima.inputs import Vector
from pyuima.model.yuima import Yuima
from pyuima.numerics.differences import jacobian
from pyuima.observations.path import ONE_STEP_A_ROW
from pyuima.rlang.arguments import r_function
from pyuima.rlang.calls import RecordedCall
from pyuima.rlang.numbers import format_number

#: Each statistic is moved by this share of its standard error to find its effect on the estimates.
NUDGE = 1e-3
#: A step below this share of the relaxation time is not checked for bias: rounding would hide what little there is.
SHORT_STEP = 1e-3
#: Above this share a long step passes for rough noise, so a bias matters even where it looks small against the errors.
LONG_STEP = 0.15
#: If one step renews more of the path's variance than this, the variations no longer tell the noise from the drift.
MOST_RENEWED = 0.6
#: The correction for a long step is repeated until the logs of the variations change by less than `SETTLED`.
MOST_ROUNDS, SETTLED = 300, 1e-4


@r_function()
def qgv(yuima: Yuima, filter_type: str = "Daubechies", order: int = 2, a: Vector | None = None) -> FractionalFit:
    """The Hurst index and the scale by generalised quadratic variations (Brouste and Iacus 2013).

    V1 is the sum of squares of the path after the filter a, and V2 after the same filter at twice the step. Then
    H = log2(V2 / V1) / 2 and sigma^2 = -2 mean square / (h^2H sum a_k a_l |k - l|^2H). A Hurst index that the model
    gives is kept. The scale is estimated if the diffusion is one parameter times a known function.

    Args:
        yuima: A model in one equation, and its data at regular times.
        filter_type: "Daubechies", or "Classical" for plain differences.
        order: The filter removes polynomials of lower degree than this.
        a: Any other filter, whose weights sum to 0.

    Returns:
        A fit without a likelihood. Its `coefficients` begin with the Hurst index.

    Example:
        >>> model = setModel("-k*x", "sigma", hurst=None)
        >>> path = simulate(model, seed=1, true_parameter=dict(k=1, sigma=2), hurst=0.7, n=10000)
        >>> qgv(path).coefficients.round(1)["hurst"].item()
        0.7
    """
    call = RecordedCall.of(qgv, locals())
    matching = Matching(_problem(yuima, "qgv"), variations.chosen_filter(filter_type, order, a), with_drift=False)
    return matching.fit("Fractional noise by generalised quadratic variations", call)


@r_function()
def mmfrac(yuima: Yuima, filter_type: str = "Daubechies", order: int = 2, a: Vector | None = None) -> FractionalFit:
    """The fractional Ornstein-Uhlenbeck process dX = k (m - X) dt + sigma dW^H, by moments.

    H and sigma are `qgv`'s. The level m is the data's mean, unless the model gives it,
    and k = (2 mean (X - m)^2 / (sigma^2 Gamma(2H + 1)))^(-1 / 2H). The path must be stationary and long against 1/k.

    Args:
        yuima: A model in one equation, and its data at regular times.
        filter_type: As in `qgv`.
        order: As in `qgv`.
        a: As in `qgv`.

    Returns:
        A fit without a likelihood, which `predict` and `simulate` take.

    Example:
        >>> model = setModel("-k*x", "sigma", hurst=None)
        >>> path = simulate(model, seed=1, true_parameter=dict(k=1, sigma=2), hurst=0.7, Terminal=50, n=10000)
        >>> mmfrac(path).names
        ['hurst', 'sigma', 'k']
    """
    call = RecordedCall.of(mmfrac, locals())
    matching = Matching(_problem(yuima, "mmfrac"), variations.chosen_filter(filter_type, order, a), with_drift=True)
    return matching.fit("Fractional Ornstein-Uhlenbeck process by the method of moments", call)


def _problem(yuima: Yuima, method: str) -> Problem:
    problem = problem_of(yuima)
    model = problem.model
    if model.diffusion.shape != (1, 1) or not any(model.diffusion) or model.jump_coeff is not None:
        raise ModelError(f"{method} covers one equation with one fractional noise, and no jumps.")
    if model.hurst is None and "hurst" in model.names:
        raise ModelError("A parameter is called 'hurst', as the estimate of the Hurst index is: rename it.")
    if not problem.increments.regular:
        raise DataError(f"{method} needs regular times. To make every row one step, give ", ONE_STEP_A_ROW, ".")
    return problem


class Matching:
    """Estimates as a function of four statistics: log V1, log V2, the log of the mean square, and the level."""

    def __init__(self, problem: Problem, weights: Array, with_drift: bool) -> None:
        self.problem, self.weights, self.with_drift = problem, weights, with_drift
        problem.yuima.require_data().require_one_path("An estimate of the Hurst index")
        model, path = problem.model, problem.increments.observations.values[:, 0]
        if len(path) < 4 * len(weights):
            raise DataError(f"There are too few observations: {len(path)}, for a filter of length {len(weights)}.")
        self.count, self.step = len(path), float(problem.increments.steps)
        self.scale_name, self.shape, self.unevenness = diffusion_shape(problem)
        self.drift, known_level = linear_drift(model) if with_drift else (Formula((), lambda _: np.empty(0)), None)
        self.has_free_level = known_level is None
        level = path.mean() if known_level is None else known_level
        sums = [np.square(np.convolve(path, each, "valid")).sum() for each in (weights, variations.dilated(weights))]
        if not min(sums) > self.count * (1e-14 * abs(path).max() * abs(weights).sum()) ** 2:
            raise DataError("The filter leaves nothing of the path: it is a polynomial, without noise.")
        self.statistics = np.array([*np.log([*sums, np.square(path - level).mean()]), level])
        self.names = [*(["hurst"] if model.hurst is None else []), *self.scale_name, *self.drift.names]
        if not self.names:
            raise ModelError("There is nothing to estimate: the model gives hurst a value. Use setModel(hurst=None).")

    def process(self, statistics: Array) -> tuple[float, float, float]:
        """H, the root mean square of the diffusion, and the rate k that gives the path's mean square with them."""
        first, second, square, _ = statistics
        hurst = self.problem.model.hurst or (second - first) / math.log(4)
        if not 0 < hurst < 1:
            raise DataError(
                f"The Hurst index comes out at {hurst:.3g}, outside (0, 1): the path is "
                f"{'rougher' if hurst <= 0 else 'smoother'} than fractional noise can make it. It may be too short, "
                "or its step too long for the drift."
            )
        (unit,) = variations.filtered_covariance(self.weights, self.weights, lambda k: (self.step * k) ** (2 * hurst))
        variance = math.exp(first) / (self.count - len(self.weights)) / unit
        spread = variance if self.scale_name or not self.with_drift else self.shape**2
        log_rate = (math.log(spread * math.gamma(2 * hurst + 1) / 2) - square) / (2 * hurst)
        return hurst, math.sqrt(variance), math.exp(min(log_rate, 100))

    def estimates(self, statistics: Array) -> Array:
        hurst, diffusion, rate = self.process(statistics)
        own = [hurst] * (self.problem.model.hurst is None) + [diffusion / self.shape] * len(self.scale_name)
        return np.append(own, self.drift.function([rate, statistics[3]]))

    def covariance(self) -> Array:
        """By the delta method, from the statistics' covariance at the estimates."""
        (hurst, _, rate), inner = self.process(self.statistics), np.zeros((4, 4))
        inner[:2, :2] = variations.variation_covariance(self.weights, hurst, self.count) * self.unevenness
        if self.with_drift:
            inner[2, 2], of_mean = variations.average_variances(hurst, rate * self.step, self.count)
            inner[3, 3] = of_mean * math.exp(self.statistics[2]) * self.has_free_level
        slopes = jacobian(self.estimates, self.statistics, NUDGE * np.sqrt(inner.diagonal()))
        return slopes.T @ inner @ slopes

    def corrected(self) -> Array | None:
        """The estimates less their bias at this step, were the path an Ornstein-Uhlenbeck process. None if unclear."""
        statistics = self.statistics
        for _ in range(MOST_ROUNDS):
            try:
                hurst, _, rate = self.process(statistics)
            except DataError:
                break
            losses = variations.log_share_left(self.weights, hurst, rate * self.step)
            last, statistics = statistics, self.statistics - [*losses, 0, 0]
            if abs(statistics - last).max() < SETTLED:
                return self.estimates(last)
        return None

    def step_bias(self, estimates: Array, errors: Array) -> tuple[Array, tuple[Doubt, ...]]:
        """The bias from the length of the step, as far as it is known, and any doubt about it."""
        news: Array | None = estimates
        if not self.problem.model.drift.has(*self.problem.model.states):
            return 0 * estimates, ()
        hurst, diffusion, rate = self.process(self.statistics)
        is_forgetful = (diffusion * self.step**hurst) ** 2 / 2 > MOST_RENEWED * math.exp(self.statistics[2])
        if rate * self.step < SHORT_STEP and not is_forgetful:
            return 0 * estimates, ()
        if is_forgetful or (news := self.corrected()) is None:
            sizes = ["they may be far too low, by an amount that cannot be computed"]
        else:
            is_long = rate * self.step > LONG_STEP
            sizes = [
                f"{self.names[i]} = {format_number(estimates[i], 3)} should be about {format_number(news[i], 3)}"
                for i in np.flatnonzero(notable(news - estimates, errors * (not is_long)))
            ]
            sizes += ["at such a step the bias may be larger still"] if is_long and sizes else []
        message = f"The sampling step is long enough for the drift to bias the estimates: {'; '.join(sizes)}."
        return estimates - (estimates if news is None else news), (
            Doubt(message, DiscretisationWarning, FINER),
        ) * bool(sizes)

    def fit(self, title: str, call: RecordedCall) -> FractionalFit:
        estimates, covariance = self.estimates(self.statistics), self.covariance()
        bias, doubts = self.step_bias(estimates, np.sqrt(covariance.diagonal()))
        found = dict(zip(self.names, estimates, strict=True))
        return replace(
            fractional_fit(title, call, self.problem, found, covariance, doubts), step_bias=bias
        ).with_warnings()
