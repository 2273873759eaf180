"""A law on the line from its characteristic function, whatever its place, its scale and its tails.

The function is held as polynomials on panels of u, each less its own linear phase, whose Fourier integrals are exact
at any frequency (Filon's method). Those give the density on panels of t = asinh((x - centre) / scale), a coordinate
in which a sharp peak and a heavy tail are both smooth. Probabilities are then right to about 1e-11.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.numerics.panels import Panels, refined
from pyuima.numerics.quadrature import legendre_rule

Complex = NDArray[np.complex128]
Characteristic = Callable[[Array], Complex]

#: Each panel's nodes and the degree of its polynomial. The nodes integrate it against a wave of that frequency.
NODES, DEGREE = 28, 18
TOLERANCE, MOST_PANELS = 1e-12, 1500
#: The phase is lost to rounding beyond this many radians.
MOST_PHASE = 1e6
_OCTAVES = np.ldexp(1.0, np.arange(-200, 200)).astype(np.float64)


class FourierTable:
    """The density, the distribution function and the quantiles of one law."""

    def __init__(self, characteristic: Characteristic) -> None:
        with np.errstate(all="ignore"):
            waves = _Waves(characteristic)
            self.centre, self.scale = waves.centre, 10 / waves.highest
            reach = np.arcsinh(1 / (waves.lowest * self.scale))

            def density_in_t(starts: Array, widths: Array) -> Array:
                t = legendre_rule(NODES).nodes_in(starts, widths)
                return waves.density(self.scale * np.sinh(t)) * self.scale * np.cosh(t)

            edges = np.linspace(-reach, reach, int(reach / 2) + 3)
            self.starts, self.widths, self.series = _resolved(density_in_t, edges, 30 * waves.rounding)
        self.below = np.append(0, np.cumsum(self.series[0] * self.widths))
        if not abs(self.below[-1] - 1) < 1e-6:
            raise _refusal(f"the density that it gives has a mass of {self.below[-1]:.6g}")

    def density(self, x: Array) -> Array:
        """Zero where it cannot be told from zero."""
        panel, share = self._place(x)
        in_t = legendre.legval(share, self.series[:, panel], tensor=False)
        return np.where((in_t < 10 * TOLERANCE) | (abs(share) == 1), 0, in_t) / np.hypot(x - self.centre, self.scale)

    def cdf(self, x: Array) -> Array:
        panel, share = self._place(x)
        within = legendre.legval(share, self._integrals[:, panel], tensor=False)
        return ((self.below[panel] + within) / self.below[-1]).clip(0, 1)

    def quantile(self, p: Array) -> Array:
        """To about six digits."""
        return self.centre + self.scale * np.sinh(np.interp(p, *self._fine_grid))

    def _place(self, x: Array) -> tuple[NDArray[np.intp], Array]:
        t = np.arcsinh((x - self.centre) / self.scale)
        panel = (self.starts.searchsorted(t, "right") - 1).clip(min=0)
        share = 2 * (t - self.starts[panel]) / self.widths[panel] - 1
        return panel, np.where(abs(share) > 1 + 1e-9, np.sign(share), share.clip(-1 + 1e-16, 1 - 1e-16))

    @cached_property
    def _integrals(self) -> Array:
        return np.asarray(legendre.legint(self.series, lbnd=-1)) * self.widths / 2

    @cached_property
    def _fine_grid(self) -> tuple[Array, Array]:
        shares = np.linspace(-1, 1, 1001)[1:]
        masses = self.below[:-1, None] + (legendre.legvander(shares, DEGREE + 1) @ self._integrals).T
        places = self.starts[:, None] + self.widths[:, None] * (shares + 1) / 2
        return np.maximum.accumulate(masses.ravel()) / self.below[-1], places.ravel()


class _Waves:
    """A characteristic function on panels of u, between where it leaves 1 and where it has died out."""

    def __init__(self, characteristic: Characteristic) -> None:
        self.characteristic = characteristic
        values = characteristic(_OCTAVES)
        if values.shape != _OCTAVES.shape or not (abs(values - 1) < TOLERANCE).any():
            raise _refusal("it must give one number for each u, and tend to 1 as u tends to 0")
        sizes = abs(values)
        first = int(np.argmax(1 - sizes > 10 * TOLERANCE)) - 1
        is_alive = sizes[first:] > TOLERANCE / 100
        octaves = _OCTAVES[first : first + np.flatnonzero(is_alive).max() + 1]
        slopes = self._phase_slopes(octaves)
        count = int(np.argmax(np.append(abs(slopes * octaves) > MOST_PHASE, True)))
        if first < 0 or count < 2:
            raise _refusal("the law is a point, or is narrower than a millionth of its distance from 0")
        # The sharpest feature of the density lies where the highest frequencies agree in phase.
        self.centre, self.lowest, self.highest = float(slopes[count - 1]), octaves[0], octaves[count - 1]
        # A function that has not died out by the last panel is faded there, which blurs the law imperceptibly.
        self.fading = 36 if count < len(octaves) or is_alive[-1] else 0
        self.rounding = TOLERANCE + 2e-15 * float((abs(slopes * octaves) * sizes[first:][: len(octaves)])[:count].max())
        edges = np.append(0, 2 * octaves[:count])
        self.starts, self.widths, self.series = _resolved(self._unwound, edges, self.rounding)
        self.slopes = self._phase_slopes(self.starts + self.widths / 2) - self.centre

    def _phase_slopes(self, u: Array) -> Array:
        turns = np.angle(self.characteristic(u * (1 + 1e-7)) / self.characteristic(u))
        return np.nan_to_num(turns / (1e-7 * u))

    def _unwound(self, starts: Array, widths: Array) -> Complex:
        u, slopes = legendre_rule(NODES).nodes_in(starts, widths), self._phase_slopes(starts + widths / 2)
        values = np.nan_to_num(self.characteristic(u.ravel())).reshape(u.shape)
        return values * np.exp(-self.fading * (u / (2 * self.highest)) ** 8 - 1j * slopes[:, None] * u)

    def density(self, offsets: Array) -> Array:
        """At these distances from the centre."""
        frequencies, rule = (offsets[..., None] - self.slopes) * self.widths / 2, legendre_rule(NODES)
        is_slow, integrals = abs(frequencies) < DEGREE, np.empty(frequencies.shape, complex)
        # Neighbours share the wave at their joint, so its rounding cancels however large its phase.
        edges = np.append(self.starts, self.starts[-1] + self.widths[-1])
        waves = np.exp(-1j * offsets[..., None] * edges)
        left = waves[..., :-1] * np.exp(1j * self.slopes * edges[:-1])
        right = waves[..., 1:] * np.exp(1j * self.slopes * edges[1:])

        # The nodes are symmetric, so half of them give the even and the odd part.
        slow, panel, half = frequencies[is_slow], np.nonzero(is_slow)[-1], NODES // 2
        weighted = (legendre.legvander(rule.nodes, DEGREE) @ self.series).T * rule.weights
        upper, lower, angles = weighted[:, half:], weighted[:, half - 1 :: -1], np.outer(slow, rule.nodes[half:])
        even = np.einsum("ik,ik->i", np.cos(angles), (upper + lower)[panel])
        odd = np.einsum("ik,ik->i", np.sin(angles), (upper - lower)[panel])
        integrals[is_slow] = (even - 1j * odd) * left[is_slow] * np.exp(-1j * slow)

        # The integral of Legendre's P_k against exp(-i w t) is 2 (-i)^k j_k(w), with the spherical Bessel function.
        period, panel = 1 / frequencies[~is_slow], np.nonzero(~is_slow)[-1]
        before, bessel = (left + right)[~is_slow] * period, (left - right)[~is_slow] * period / 1j
        total = np.zeros(len(period), complex)
        for k, row in enumerate(self.series):
            total += ((-1j) ** k * row)[panel] * bessel
            before, bessel = bessel, (2 * k + 1) * period * bessel - before
        integrals[~is_slow] = total
        return integrals.real @ self.widths / (2 * np.pi)


def _resolved(
    function: Callable[[Array, Array], NDArray[np.inexact]], edges: Array, allowed: float
) -> tuple[Array, ...]:
    """The starts, widths and Legendre series (degree, panel) of panels that are halved until each is resolved.

    `function` takes the panels' starts and widths, and returns its values at their nodes.
    """
    rule = legendre_rule(NODES)
    to_series = legendre.legvander(rule.nodes, DEGREE) * rule.weights[:, None] * (np.arange(DEGREE + 1) + 0.5)
    found, is_resolved = refined(
        Panels.between(edges),
        lambda panels: function(panels.starts, panels.widths) @ to_series,
        lambda panels, series: ((panels.starts, panels.widths, series.T), abs(series[:, -2:]).max(axis=1) > allowed),
        MOST_PANELS,
    )
    if not is_resolved or found[1].min() < 1e-12 * abs(found[0][found[1].argmin()]):
        raise _refusal("it does not die out smoothly, as when the law has atoms or its density has several edges")
    return found


def _refusal(reason: str) -> ModelError:
    return ModelError(f"The characteristic function cannot be inverted: {reason}.")
