"""The laws of steps from the generator in weak form, on spectral elements.

The generator (f'' + b f') / w becomes a matrix whose exponential holds the chances of going from node to node. That is
found by squaring, which is the equation of Chapman and Kolmogorov. Its sums are of mostly positive terms, so the tails
keep their relative accuracy, as they do not in a sum over eigenfunctions.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import laguerre, legendre

from pyuima.arrays import Array
from pyuima.model.covariates import within
from pyuima.model.model import Model
from pyuima.numerics.quadrature import legendre_rule
from pyuima.numerics.threads import one_blas_thread
from pyuima.transitions.density.features import switch_times
from pyuima.transitions.density.mesh import Mesh
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.steps import Steps

DEGREE = 16
#: At level 0 a step is squared up this often from a short one.
DOUBLINGS = 7
#: exp(-z) = (1 - v) sum L_k(a) v^k with v = z / (a + z) and Laguerre's L_k. These are a and the number of terms,
#: with which the sum is at most one wherever the real part of z is positive.
POLE, TERMS = 6.0, 8
#: Smaller chances are dropped, as their products would be subnormal numbers, which are very slow.
NEGLIGIBLE = 1e-150
#: With time in the coefficients, a step is crossed in at least so many parts at level 0, and twice as many at the next.
PARTS = 64
#: The states in each element between which quantiles are interpolated.
TABLE_POINTS = 64

#: From points of the coordinate and a time to the rates of jumps to each node, and lastly out of the state space.
JumpRates = Callable[[Array, float], Array]


class Element(NamedTuple):
    """Lobatto's rule on [-1, 1], with matrices from values at its nodes."""

    nodes: Array
    weights: Array
    slopes: Array
    #: To Legendre coefficients: of the polynomial, and of its integral from -1.
    series: Array
    integral: Array
    #: From values at as many of Gauss's nodes to those at these.
    from_gauss: Array


@functools.cache
def element() -> Element:
    top = legendre.Legendre.basis(DEGREE)
    nodes = np.concatenate([[-1], top.deriv().roots().real, [1]])
    series = np.linalg.inv(legendre.legvander(nodes, DEGREE)).astype(float)
    integral = np.asarray(legendre.legint(series, lbnd=-1), float)
    slopes = legendre.legvander(nodes, DEGREE - 1) @ legendre.legder(series)
    from_gauss = np.linalg.inv(legendre.legvander(legendre_rule(DEGREE + 1).nodes, DEGREE) @ series).T
    return Element(nodes, integral.sum(axis=0), slopes - np.diag(slopes.sum(axis=1)), series, integral, from_gauss)


def work(mesh: Mesh, steps: Steps) -> float:
    """About the nanoseconds that `Laws` takes."""
    size = DEGREE * (len(mesh.edges) - 1)
    if not mesh.pieces:
        return 5e5 + size**3 + (not steps.is_regular) * len(steps) * size**2 / 2
    solves = TERMS * max(2 * mesh.pieces, PARTS * 2**mesh.level) * min(len(np.unique(steps.states)), size)
    return mesh.pieces * (3e5 + 2e3 * size) + solves * (5e3 + 30 * size)


class Laws:
    """The law of each step's end. If the coefficients depend on time, all the steps must span the same times."""

    @np.errstate(all="ignore")
    @one_blas_thread()
    def __init__(self, model: Model, theta: Array, mesh: Mesh, steps: Steps, jumps: JumpRates | None = None) -> None:
        self.model, self.theta, self.mesh, self.jumps = model, theta, mesh, jumps
        self.halves = np.diff(mesh.edges)[:, None] / 2
        #: The nodes of each element.
        self.nodes = DEGREE * np.arange(len(self.halves))[:, None] + np.arange(DEGREE + 1)
        self.end_time = within(steps.times[0], steps.lengths[0], 1)
        (blocks,), (self.masses,), (self.weight,) = self._operator(np.array([self.end_time]))
        distinct, own = np.unique(steps.states[:, 0] + 1j * steps.lengths, return_inverse=True)
        (which, place), (lengths, kinds) = self._locate(distinct.real), np.unique(distinct.imag, return_inverse=True)
        shapes, size = legendre.legvander(place, DEGREE) @ element().series, len(self.masses) + 1
        # A step's chances are the sum of some `rows` of `chances` times their `shares`. Many starts are cheaper to
        # interpolate between the laws from the nodes, and few to follow one by one.
        if len(distinct) > len(lengths) * size:
            self.rows, self.shares = (size * kinds[:, None] + self.nodes[which])[own], shapes[own]
            chances, lengths = np.tile(np.eye(size), (len(lengths), 1)), lengths.repeat(size)
        else:
            self.rows, self.shares = own[:, None], np.ones((len(steps), 1))
            chances, lengths = np.zeros((len(distinct), size)), distinct.imag
            np.put_along_axis(chances, self.nodes[which], shapes, axis=1)
        if mesh.pieces:
            chances = self._through_time(chances, switch_times(model, theta, steps.times[:1], steps.lengths[:1])[:, 0])
        else:
            matrix = self._matrix(blocks, self._jump_operator(self.end_time, self.weight))
            chances = _advanced(chances, matrix, lengths, DOUBLINGS + mesh.level)
        #: `lost` is the chance of a jump out of the state space.
        self.chances, self.lost = chances[:, :-1], chances[:, -1:]

    @np.errstate(all="ignore")
    def pdf(self, ends: Array) -> Array:
        """A node's chance over its mass is the density over w, which is continuous even where w is not."""
        (which, place), coordinate = self._locate(ends), self.mesh.coordinate
        ratios = (self.chances / self.masses)[:, self.nodes]
        ratio = self._read(ratios, which, legendre.legvander(place, DEGREE) @ element().series)
        variance = generator(self.model).evaluate([ends], [self.end_time], self.theta)[1]
        return ratio * 2 * coordinate.state(coordinate.of(ends))[1] / variance

    def tails(self, ends: Array) -> Array:
        """The chances below and above each end."""
        which, place = self._locate(ends)
        return np.array([self._read(series, which, legendre.legvander(place, DEGREE + 1)) for series in self._tails()])

    def table(self) -> tuple[Array, Array]:
        """States in every element, and their `tails` as an array (side, step, state)."""
        place = np.linspace(-1, 1, TABLE_POINTS, endpoint=False)
        series = np.einsum("ij,sijek->siek", self.shares, self._tails()[:, self.rows])
        states = self.mesh.coordinate.state((self.mesh.edges[:-1, None] + self.halves * (1 + place)).ravel())[0]
        return states, (series @ legendre.legvander(place, DEGREE + 1).T).reshape(2, len(self.rows), -1)

    def _tails(self) -> Array:
        """As Legendre series, (side, row, element, degree). Lost paths count at the lower boundary, if there is one."""
        densities = (self.chances / self.masses)[:, self.nodes] * self.weight * self.halves
        totals, end_weight = densities @ element().weights, element().weights[0]
        beyond = [self.chances[:, [end]] - end_weight * densities[:, end, [end]] for end in (0, -1)]
        beyond[int(np.isinf(self.mesh.coordinate.space.lower))] += self.lost
        series = np.multiply.outer([1, -1], densities @ element().integral.T)
        series[0, ..., 0] += np.hstack([beyond[0], totals[:, :-1]]).cumsum(axis=1)
        series[1, ..., 0] += beyond[1] + totals[:, ::-1].cumsum(axis=1)[:, ::-1]
        return series

    def _read(self, table: Array, which: np.ndarray, factors: np.ndarray) -> Array:
        """From an array (row, element, entry), each step's entries in one element, summed with their `factors`."""
        return ((self.shares[:, None] @ table[self.rows, which[:, None]])[:, 0] * factors).sum(axis=1)

    def _locate(self, x: Array) -> tuple[np.ndarray, Array]:
        """The element of each state, and its place in [-1, 1] there."""
        edges = self.mesh.edges
        position = np.interp(np.nan_to_num(self.mesh.coordinate.of(x)), edges, np.arange(len(edges)))
        which = np.minimum(position.astype(int), len(edges) - 2)
        return which, 2 * (position - which) - 1

    def _operator(self, times: Array) -> tuple[Array, Array, Array]:
        """At each time, the generator's rows as (element, node, node), each node's mass, and w on each element."""
        rule, halves, times = element(), self.halves, times[:, None, None]
        # From Gauss's nodes, which are inside the element, since a coefficient may leap at its edge.
        s = legendre_rule(DEGREE + 1).nodes_between(self.mesh.edges) + 0 * times
        tilt, weight = self.mesh.coordinate.coefficients(self.model, self.theta, s, times)
        tilt, weight = tilt @ rule.from_gauss, np.exp(np.log(weight) @ rule.from_gauss)
        stiffness = (rule.slopes.T * rule.weights) @ rule.slopes
        blocks = (rule.weights * tilt)[..., None] * rule.slopes - stiffness / halves[..., None]
        parts = (rule.weights * halves * weight).reshape(len(times), -1)
        masses = np.array([np.bincount(self.nodes.ravel(), own) for own in parts], float)
        for end, inwards, boundary in zip((0, -1), (1, -1), self.mesh.coordinate.space, strict=True):
            # The end node carries the speed measure of all beyond it, which decays at this rate. If that is infinite
            # the node absorbs, as it does at a boundary that is reached and from which the drift does not push away.
            rate = inwards * (tilt[:, end, end] + np.log(weight[:, end]) @ rule.slopes[end] / halves[end, 0])
            push = inwards * generator(self.model).evaluate([boundary], [times.ravel()], self.theta)[0]
            is_trap = (np.isinf(boundary) | (push <= 0)) & (inwards * tilt[:, end, end] < 0)
            masses[:, end] += np.where(is_trap | (rate <= 0), np.inf, weight[:, end, end] / rate)
        return blocks / masses[:, self.nodes, None], masses, weight

    @functools.cached_property
    def _cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of each entry of the elements' blocks."""
        rows, columns = np.broadcast_arrays(self.nodes[:, :, None], self.nodes[:, None, :])
        return rows.ravel(), columns.ravel()

    def _matrix(self, blocks: Array, jumps: Array | float) -> Array:
        """With a last row and column for the paths that jump out of the state space."""
        matrix = np.zeros((len(self.masses) + 1,) * 2)
        np.add.at(matrix, self._cells, blocks.ravel())
        matrix[:-1] += jumps
        return matrix

    def _jump_operator(self, time: float, weight: Array) -> Array | float:
        """In weak form too. The mean of a polynomial after a jump is rough, so that takes a finer rule."""
        if not (jumps := self.jumps):
            return 0.0
        rule = legendre_rule(2 * DEGREE)
        shapes = legendre.legvander(rule.nodes, DEGREE) @ element().series
        rates = jumps(rule.nodes_between(self.mesh.edges).ravel(), time).reshape(len(self.nodes), 2 * DEGREE, -1)
        tests = (rule.weights * self.halves * np.exp(np.log(weight) @ shapes.T))[:, None] * shapes.T
        matrix, masses = np.zeros((rates.shape[-1] - 1, rates.shape[-1])), np.zeros(rates.shape[-1] - 1)
        for nodes, test, own in zip(self.nodes, tests, rates, strict=True):
            matrix[nodes] += test @ own
            masses[nodes] += test.sum(axis=1)
        return (matrix - np.eye(*matrix.shape) * matrix.sum(axis=1, keepdims=True)) / masses[:, None]

    def _through_time(self, chances: Array, spells: Array) -> Array:
        """The commutator-free Magnus method of order 4: two exponentials for each piece of the step."""
        gauss, counts = np.sqrt(3) / 6, np.ceil(np.diff(spells) / np.ptp(spells) * self.mesh.pieces)
        leans = 0.25 + np.array([[gauss, -gauss], [-gauss, gauss]])
        edges = np.interp(np.arange(counts.sum() + 1), np.append(0, counts.cumsum()), spells)
        parts = -(-PARTS * 2**self.mesh.level // (2 * self.mesh.pieces))
        for earlier, width in zip(edges, np.diff(edges), strict=False):
            blocks, _, weights = self._operator(times := earlier + width * (0.5 + np.array([-gauss, gauss])))
            jumps = np.array(list(map(self._jump_operator, times, weights)))
            for lean in leans * width / parts / POLE:
                resolved = self._resolvent(np.tensordot(lean, blocks, 1), np.tensordot(lean, jumps, 1))
                for _ in range(parts):
                    chances = _flushed(_laguerre_sum(resolved(chances), lambda rows: rows - resolved(rows), 1.0))  # noqa: B023
        return chances

    def _resolvent(self, blocks: Array, jumps: Array) -> Callable[[Array], Array]:
        """From rows to their products with the inverse of I less this matrix. Without jumps it is a narrow band."""
        from scipy.linalg import lapack

        size, (rows, columns) = len(self.masses) + 1, self._cells
        if self.jumps:
            dense, order, _ = lapack.dgetrf((np.eye(size) - self._matrix(blocks, jumps)).T)
            return lambda own: lapack.dgetrs(dense, order, own.T)[0].T
        height = 3 * DEGREE + 1
        band = np.bincount(rows * height + 2 * DEGREE + columns - rows, -blocks.ravel(), size * height)
        band[2 * DEGREE :: height] += 1
        factors, order, _ = lapack.dgbtrf(band.reshape(size, height).T, DEGREE, DEGREE, overwrite_ab=True)
        return lambda own: lapack.dgbtrs(factors, DEGREE, DEGREE, own.T, order)[0].T


def _laguerre_sum(rows: Array, times_v: Callable[[Array], Array], share: Array | float) -> Array:
    """From rows times 1 - v to the rows times exp(-share z)."""
    factors = _factors(share) if isinstance(share, float) else _factors.__wrapped__(share)
    return functools.reduce(lambda total, f: times_v(total) + f * rows, factors[-2::-1], factors[-1] * rows)


@functools.cache
def _factors(share: float) -> Array:
    return np.asarray(laguerre.lagvander(POLE * share, TERMS - 1).T[..., None], float)


def _advanced(chances: Array, matrix: Array, lengths: Array, doublings: int) -> Array:
    """Each row times exp(its length * matrix)."""
    unit, identity = lengths.min() / 2**doublings, np.eye(len(matrix))
    system = identity - unit / POLE * matrix
    if not np.isfinite(system).all():
        return np.nan * chances
    sizes = abs(system).max(axis=1)
    resolvent = _flushed(np.linalg.inv(system / sizes[:, None]) / sizes)
    # Near a boundary the rates are huge, and their rounding acts as a loss of mass. It leaves differences alone, so
    # one step of iterative refinement on those removes it.
    on_differences = np.triu(matrix[:, :0:-1].cumsum(axis=1)[:, ::-1]) - np.tril(matrix.cumsum(axis=1)[:, :-1], -1)
    residual = identity - resolvent + unit / POLE * on_differences @ np.diff(resolvent, axis=0)
    resolvent = _flushed(resolvent + resolvent @ _flushed(residual))
    rest = identity - resolvent

    def times_v(rows: Array) -> Array:
        return _flushed(rows @ rest)

    shares, counts = np.modf(lengths / unit)
    if shares.any():
        chances = _laguerre_sum(chances @ resolvent, times_v, shares)
    power, bits = _flushed(_laguerre_sum(resolvent, times_v, 1.0)), counts.astype(int)
    while True:
        if (is_odd := bits % 2 == 1).any():
            chances[is_odd] = _flushed(chances[is_odd] @ power)
        if not (bits := bits // 2).any():
            return chances
        power = _flushed(power @ power)


def _flushed(chances: Array) -> Array:
    """Adding a number and taking it away rounds off all that is far smaller."""
    chances += NEGLIGIBLE * 1e16
    chances -= NEGLIGIBLE * 1e16
    return chances


def normal_scores(tails: Array) -> Array:
    """The normal quantile of a distribution function, from whichever of its two tails is the smaller."""
    from scipy.special import ndtri

    return np.where(tails[0] < tails[1], 1, -1) * ndtri(tails.min(axis=0).clip(1e-17, 1))
