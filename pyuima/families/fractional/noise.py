"""Exact fractional Gaussian noise."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.model.model import Model
from pyuima.simulation.job import Batch, Job
from pyuima.simulation.noise import in_windows, wiener_increments
from pyuima.simulation.step import Noise, Step

#: The covariance matrix of this many steps takes 200 MB.
MOST_CHOLESKY_STEPS = 5000


def autocovariance(hurst: float, count: int) -> Array:
    """(|k + 1|^2H - 2 |k|^2H + |k - 1|^2H) / 2 for k = 0, ..., `count`."""
    lags, power = np.arange(1.0, count + 1), 2 * hurst
    # The three powers cancel to 1 / k^2 of their size. Written so, only a factor k of accuracy is lost.
    with np.errstate(divide="ignore"):
        differences = np.expm1(power * np.log1p(1 / lags)) + np.expm1(power * np.log1p(-1 / lags))
    return np.concatenate([[1.0], lags**power * differences / 2])


@functools.lru_cache(maxsize=1)
def _amplitudes(hurst: float, half: int) -> Array:
    """The standard deviations of the Fourier coefficients of noise on a circle of 2 `half` steps."""
    covariances = autocovariance(hurst, half)
    # The eigenvalues of this circulant are positive for every Hurst index, up to rounding.
    amplitudes = np.sqrt(np.fft.rfft(np.append(covariances, covariances[-2:0:-1])).real.clip(min=0) * half)
    amplitudes[[0, -1]] *= np.sqrt(2)
    return amplitudes


def _is_regular(job: Job) -> bool:
    return bool(np.ptp(job.steps) <= 1e-9 * job.steps[0])


def circulant_embedding(job: Job, hurst: float, rng: np.random.Generator, series: int) -> Array:
    """Wood and Chan's method: noise on a circle, by one Fourier transform. It needs a regular grid."""
    if not _is_regular(job):
        return cholesky(job, hurst, rng, series)
    # The shortest length with no prime factor above 5, for which transforms are fast.
    odd_parts = (3**i * 5**j for i in range(20) for j in range(14))
    half = min(odd << ((len(job.steps) - 1) // odd).bit_length() for odd in odd_parts)
    coefficients = rng.standard_normal((series, 2 * half + 2)).view(complex)
    coefficients *= _amplitudes(hurst, half)
    return np.fft.irfft(coefficients)[:, : len(job.steps)] * job.steps[0] ** hurst


@functools.lru_cache(maxsize=1)
def _factor(hurst: float, grid: bytes) -> Array:
    times = np.frombuffer(grid)
    variogram = abs(times[:, None] - times) ** (2 * hurst)
    try:
        return np.linalg.cholesky(np.diff(np.diff(variogram, axis=0), axis=1) / -2).astype(float, copy=False)
    except np.linalg.LinAlgError:
        raise InputError(
            f"At hurst = {hurst:g}, this grid's shortest step, {np.diff(times).min():.3g}, is lost in rounding "
            "beside its length. Use a regular grid and methodfGn='WoodChan'."
        ) from None


def cholesky(job: Job, hurst: float, rng: np.random.Generator, series: int) -> Array:
    """The factor of the increments' covariance matrix, on any grid."""
    if len(job.steps) > MOST_CHOLESKY_STEPS:
        raise InputError(
            f"Fractional noise by Cholesky's method, which an uneven grid needs, is limited to {MOST_CHOLESKY_STEPS} "
            f"steps, not {len(job.steps)}. Use a regular grid and methodfGn='WoodChan'."
        )
    return rng.standard_normal((series, len(job.steps))) @ _factor(hurst, job.grid.times.tobytes()).T


def _noise(method: Callable[[Job, float, np.random.Generator, int], Array]) -> Noise:
    """`method` gives independent series of the increments over a job's grid, (series, step)."""

    def source(batch: Batch) -> Iterator[Array]:
        model = batch.job.model
        assert model.hurst is not None
        series = method(batch.job, model.hurst, batch.rng, model.noise_number * batch.width)
        increments = series.reshape(model.noise_number, batch.width, -1).swapaxes(1, 2)
        increments *= batch.stretch**model.hurst
        yield from in_windows(increments, batch)

    def noise(model: Model, step: Step) -> Step:
        inputs = [
            replace(given, source=source) if given.source is wiener_increments else given for given in step.inputs
        ]
        return replace(step, inputs=inputs, drawn_at_once=True)

    return noise


FRACTIONAL_NOISES = {"WoodChan": _noise(circulant_embedding), "Cholesky": _noise(cholesky)}
