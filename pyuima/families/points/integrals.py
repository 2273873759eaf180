"""Running integrals of several functions at once, on panels that are halved where a function needs it."""

from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.numerics.blocks import slices
from pyuima.numerics.quadrature import legendre_rule

#: From points to an array (function, *points).
Functions = Callable[[Array], Array]

#: A panel is halved until its last Legendre coefficients are this share of the whole integral. That is the error at a
#: jump; a smooth function's is far smaller.
TOLERANCE = 1e-8
NODES, MOST_HALVINGS, MOST_ROUGH, PANELS_AT_ONCE = 8, 40, 1 << 18, 1 << 13


def running_integrals(functions: Functions, edges: Array, ends: Array) -> Array:
    """The integrals from the first of the sorted `edges` to each of `ends`, as an array (function, end)."""
    edges = np.union1d(edges, ends) if len(edges) > 1 or len(ends) else edges
    edges = edges if len(edges) > 1 else edges.repeat(2)
    lows, widths, owners = edges[:-1], np.diff(edges), np.arange(1, len(edges))
    areas, errors = _panels(functions, lows, widths)
    totals, allowed = np.zeros((len(areas), len(edges))), TOLERANCE * abs(areas).sum(axis=1, keepdims=True)
    for halvings in range(MOST_HALVINGS + 1):
        is_rough = (errors > allowed).any(axis=0)
        is_rough &= halvings < MOST_HALVINGS and is_rough.sum() < MOST_ROUGH
        for total, own in zip(totals, areas, strict=True):
            np.add.at(total, owners[~is_rough], own[~is_rough])
        if not is_rough.any():
            break
        lows, widths, owners = lows[is_rough], widths[is_rough] / 2, np.tile(owners[is_rough], 2)
        lows, widths = np.append(lows, lows + widths), np.tile(widths, 2)
        areas, errors = _panels(functions, lows, widths)
    return totals.cumsum(axis=1)[:, edges.searchsorted(ends)]


def _panels(functions: Functions, lows: Array, widths: Array) -> tuple[Array, Array]:
    rule, areas, errors = legendre_rule(NODES), [], []
    for part in slices(len(lows), PANELS_AT_ONCE):
        values = functions(rule.nodes_in(lows[part], widths[part]))
        areas.append(values @ rule.weights)
        errors.append(abs(values @ rule.last).sum(axis=-1))
    return np.hstack(areas) * widths / 2, np.hstack(errors) * widths / 2


def octaves(longest: float, count: int = 50) -> Array:
    """Edges from 0 to `longest`, each twice the one before, which find a kernel whatever its scale."""
    return np.append(0.0, longest * 2.0 ** np.arange(-count, 1))
