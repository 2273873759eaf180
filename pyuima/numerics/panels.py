"""Adaptive panels, which are halved until a function is resolved on each, and the integrals that they give."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.numerics.blocks import cached_slices
from pyuima.numerics.quadrature import Rule, closed_rule

Found = TypeVar("Found")

MOST_HALVINGS = 100

#: From the first coordinates of some points, (axis, point), to the limits of the next coordinate at each.
Limits = Callable[[Array], tuple[Array, Array]]


class Panels(NamedTuple):
    starts: Array
    widths: Array
    #: For each, the position of the first panel that it is a part of.
    owners: NDArray[np.intp]

    @classmethod
    def between(cls, edges: Array) -> Panels:
        return cls(edges[:-1], np.diff(edges), np.arange(len(edges) - 1))

    def take(self, rows: slice | np.ndarray) -> Panels:
        return Panels(self.starts[rows], self.widths[rows], self.owners[rows])

    def nodes(self, rule: Rule) -> Array:
        """As (panel, node)."""
        return rule.nodes_in(self.starts, self.widths)


def refined(
    panels: Panels,
    evaluate: Callable[[Panels], Array],
    assess: Callable[[Panels, Array], tuple[Found, np.ndarray]],
    most_added: int = 1 << 18,
) -> tuple[Found, bool]:
    """Halve the rough panels until there are none. Gives what was found last, and whether the limits allowed that.

    `evaluate` is called once for each panel, on many at a time, and gives an array (..., panel, value). `assess` takes
    all the panels in order, with those values, and returns what it makes of them and which are rough.
    """

    def in_blocks(own: Panels) -> Array:
        return np.concatenate([evaluate(own.take(rows)) for rows in cached_slices(len(own.starts), 4)], axis=-2)

    values, most = in_blocks(panels), len(panels.starts) + most_added
    for _ in range(MOST_HALVINGS):
        found, is_rough = assess(panels, values)
        # What is left in a narrower panel is rounding.
        is_rough = is_rough & (panels.widths > 1e-13 * np.abs(panels.starts))
        if not is_rough.any() or len(is_rough) + is_rough.sum() > most:
            break
        parents = np.arange(len(is_rough)).repeat(1 + is_rough)
        panels, is_new, values = panels.take(parents), is_rough[parents], values.take(parents, axis=-2)
        panels.widths[is_new] /= 2
        panels.starts[1:] += panels.widths[1:] * (parents[1:] == parents[:-1])
        values[..., is_new, :] = in_blocks(panels.take(is_new))
    return found, not is_rough.any()


def smooth_panels(function: Callable[[Array], Array], edges: Array, rule: Rule) -> tuple[Panels, np.ndarray]:
    """Panels on which values (component, *points) are polynomials to eight digits, and which of them hold jumps."""

    def assess(panels: Panels, values: Array) -> tuple[tuple[Panels, np.ndarray], np.ndarray]:
        is_rough = (rule.roughness(values) > 1e-8 * np.abs(values).max(axis=(1, 2))[:, None]).any(axis=0)
        return (panels, is_rough), is_rough & (panels.widths > 1e-12 * np.ptp(edges))

    return refined(Panels.between(edges), lambda panels: function(panels.nodes(rule)), assess)[0]


def jumps(function: Callable[[Array], Array], length: float) -> Array:
    """Where a function jumps between 0 and `length`. The first edges are uneven, as a jump on one would go unseen."""
    panels, has_jump = smooth_panels(function, length * np.linspace(0, 1, 400) ** 1.01, closed_rule(10))
    return panels.starts[has_jump]


def integrals(
    function: Callable[[Panels], Array],
    panels: Panels,
    rule: Rule,
    tolerance: float,
    pool: Callable[..., Array] = np.sum,
) -> tuple[Array, Array]:
    """Over each panel, the integrals of values (component, panel, node) and bounds on their errors.

    No part's error is above `tolerance` times the `pool` of the parts' sizes: their sum, or the greatest.
    """

    def evaluate(own: Panels) -> Array:
        values = function(own)
        return np.stack([values @ rule.weights, rule.roughness(values)], axis=-1) * own.widths[:, None] / 2

    def assess(own: Panels, parts: Array) -> tuple[tuple[Panels, Array], np.ndarray]:
        allowed = tolerance * pool(np.abs(parts[..., 0]), axis=1, keepdims=True)
        return (own, parts), np.asarray((parts[..., 1] > allowed).any(axis=0))

    (fine, parts), _ = refined(panels, evaluate, assess, max(1 << 18, 8 * len(panels.starts)))
    totals = np.add.reduceat(parts, np.flatnonzero(np.diff(fine.owners, prepend=-1)), axis=1)
    return totals[..., 0], totals[..., 1]


def nested_integral(
    function: Callable[[Array], Array], limits: Limits, dimension: int, tolerance: float
) -> tuple[Array, Array]:
    """The integrals of a function from points (axis, point) to values (component, point), and bounds on their errors.

    One axis is taken inside another, so that a kink or a jump costs a few more panels along each line.
    """
    rule, pieces = closed_rule(17), 6

    def along(outer: Array) -> tuple[Array, Array]:
        """The integral along each line, and the greatest error of any."""
        (lower, upper), inner_errors = limits(outer), []
        widths = np.maximum(upper - lower, 0)[:, None] / pieces
        starts = lower[:, None] + widths * np.arange(pieces)

        def inner(own: Panels) -> Array:
            points = np.vstack([outer[:, own.owners // pieces].repeat(len(rule.nodes), 1), own.nodes(rule).ravel()])
            values, errors = along(points) if len(points) < dimension else (function(points), np.zeros(1))
            inner_errors.append(errors)
            return values.reshape(len(values), len(own.owners), -1)

        lines = Panels(starts.ravel(), widths.repeat(pieces), np.arange(starts.size))
        areas, errors = np.reshape(integrals(inner, lines, rule, tolerance, np.max), (2, -1, *starts.shape)).sum(
            axis=-1
        )
        return areas, errors.max(axis=1) + pieces * widths.max() * np.max(inner_errors, axis=0)

    areas, errors = along(np.empty((0, 1)))
    return areas[:, 0], errors
