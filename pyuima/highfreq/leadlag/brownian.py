"""Two Brownian motions whose correlation and lag depend on the time scale (Hayashi and Koike, 2018)."""

import math

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.highfreq.tuning import as_numbers, positive
from pyuima.inputs import Numbers
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.random import rnorm

#: Beyond this the finest resolution, 2^-(J + 1), is lost in the rounding of times near 1.
MOST_LEVELS = 50


@r_function()
def simBmllag(
    n: int, J: int, rho: Numbers, theta: Numbers, delta: float | None = None, imaginary: bool = False
) -> Array | NDArray[np.complex128]:
    """Simulate the increments of two standard Brownian motions with a lead-lag effect at each time scale.

    At level j, which holds the periods from 2^j to 2^(j + 1) times 2^-(J + 1), their correlation is rho[j] and the
    first leads by theta[j] (Hayashi and Koike, 2018). The method is circulant embedding (Chan and Wood, 1999).

    Args:
        n: The number of increments.
        J: The finest resolution is 2^-(J + 1).
        rho: The correlations from the finest level on; those left out are zero.
        theta: The lags, likewise.
        delta: The time step: by default, and at most, the finest resolution.
        imaginary: Whether to return complex numbers, whose imaginary parts are a second, independent sample.

    Returns:
        An n x 2 array.

    Example:
        >>> simBmllag(100, J=6, rho=[0.5, 0.7], theta=[1 / 128, 2 / 128]).shape
        (100, 2)
    """
    roots = simBmllag_coef(n, J, rho, theta, delta)
    real, imaginary_part = rnorm(4 * len(roots)).reshape(2, 2, -1).transpose(1, 2, 0)
    mixed = np.einsum("kij,kj->ki", roots, real + 1j * imaginary_part)
    increments = np.fft.fft(mixed, axis=0, norm="ortho")[: int(n)]
    return increments if imaginary else increments.real.copy()


@r_function()
def simBmllag_coef(n: int, J: int, rho: Numbers, theta: Numbers, delta: float | None = None) -> NDArray[np.complex128]:
    """The m x 2 x 2 square roots of the spectrum that `simBmllag` draws from, for reuse over many samples.

    Args:
        n: The number of increments.
        J: The finest resolution is 2^-(J + 1).
        rho: The correlations from the finest level on; those left out are zero.
        theta: The lags, likewise.
        delta: The time step: by default, and at most, the finest resolution.

    Returns:
        A complex array, in which m is the least power of three that is at least 2 n - 1.

    Example:
        >>> simBmllag_coef(100, J=6, rho=0.5, theta=1 / 128).shape
        (243, 2, 2)
    """
    count, levels = as_count(n, "n"), as_count(J, "J")
    if levels > MOST_LEVELS:
        raise InputError(f"J must be at most {MOST_LEVELS}, not {levels}.")
    finest = 2.0 ** -(levels + 1)
    step = finest if delta is None else positive(delta, "delta")
    if step > finest:
        raise InputError(f"delta must be at most 2^-(J + 1) = {finest:g}, not {step:g}.")
    correlations, leads = _by_level(rho, levels, "rho"), _by_level(theta, levels, "theta")
    if np.abs(correlations).max() > 1:
        raise InputError(f"rho must lie between -1 and 1, not {rho!r}.")
    size = 1
    while size < 2 * count - 1:
        size *= 3
    lags, cross = step * np.fft.ifftshift(np.arange(size) - size // 2), np.zeros(size)
    for level in np.flatnonzero(correlations):
        # The Littlewood-Paley wavelet, whose spectrum is flat over one octave.
        top = 2.0 ** (levels + 1 - level)
        phase = top * (lags - leads[level])
        cross += correlations[level] * step**2 * top * (np.sinc(phase) - np.sinc(phase / 2) / 2)
    spectrum = np.fft.fft(cross)
    # Cutting off the covariances ripples the spectrum, which can then pass the bound of perfect correlation.
    coherence = np.minimum(np.abs(spectrum) / step, 1)
    high, low = np.sqrt(1 + coherence), np.sqrt(1 - coherence)
    own, shared = (high + low) / 2, (high - low) / 2 * np.exp(1j * np.angle(spectrum))
    return math.sqrt(step) * np.stack([own, shared, shared.conj(), own], axis=1).reshape(-1, 2, 2)


def _by_level(given: Numbers, levels: int, argument: str) -> Array:
    values = as_numbers(given, argument).ravel()
    if len(values) > levels + 1 or not np.isfinite(values).all():
        raise InputError(f"{argument} must be at most J + 1 = {levels + 1} finite numbers, not {given!r}.")
    return np.pad(values, (0, levels + 1 - len(values)))
