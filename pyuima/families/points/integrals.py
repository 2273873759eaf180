"""Running integrals of several functions at once, on panels that are halved where a function needs it."""

from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.numerics.panels import Panels, integrals
from pyuima.numerics.quadrature import legendre_rule

#: From points to an array (function, *points).
Functions = Callable[[Array], Array]

#: A panel is halved until its last Legendre coefficients are this share of the whole integral. That is the error at a
#: jump; a smooth function's is far smaller.
TOLERANCE = 1e-8


def running_integrals(functions: Functions, edges: Array, ends: Array) -> Array:
    """The integrals from the first of the sorted `edges` to each of `ends`, as an array (function, end)."""
    edges = np.union1d(edges, ends) if len(edges) > 1 or len(ends) else edges
    edges = edges if len(edges) > 1 else edges.repeat(2)
    rule = legendre_rule(8)
    areas, _ = integrals(lambda panels: functions(panels.nodes(rule)), Panels.between(edges), rule, TOLERANCE)
    return np.pad(areas.cumsum(axis=1), ((0, 0), (1, 0)))[:, edges.searchsorted(ends)]


def octaves(longest: float, count: int = 50) -> Array:
    """Edges from 0 to `longest`, each twice the one before, which find a kernel whatever its scale."""
    return np.append(0.0, longest * 2.0 ** np.arange(-count, 1))
