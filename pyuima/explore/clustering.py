"""`clusterSeries`: a hierarchy of series that move alike."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyuima.arrays import Array
from pyuima.display.explore import draw_clusters
from pyuima.display.result import Result
from pyuima.display.text import table_text
from pyuima.errors import DataError, InputError, choose, one_of
from pyuima.explore.selection import several_series, shared_values
from pyuima.inputs import SeriesLike
from pyuima.model.yuima import Yuima
from pyuima.observations.data import Data
from pyuima.rlang import generics
from pyuima.rlang.arguments import as_count, r_function

#: The cells of the range on which a Markov operator is estimated.
CELLS = 10
LINKAGES = ("average", "complete", "single", "weighted", "ward", "centroid", "median")


@dataclass(frozen=True, eq=False, repr=False)
class Clusters(Result):
    """Made by `clusterSeries`."""

    distances: pd.DataFrame
    #: The merges, as `scipy.cluster.hierarchy.linkage` gives them.
    tree: Array
    #: Each series' group, counted from 1.
    groups: pd.Series

    @property
    def map(self) -> pd.DataFrame:
        """Points in the plane whose distances are close to `distances`, by classical scaling."""
        centring = np.eye(len(self.groups)) - 1 / len(self.groups)
        values, vectors = np.linalg.eigh(-centring @ self.distances.to_numpy() ** 2 @ centring / 2)
        points = vectors[:, :-3:-1] * np.sqrt(values[:-3:-1].clip(min=0))
        return pd.DataFrame(points, self.groups.index, ["first", "second"])

    def __repr__(self) -> str:
        return f"Groups and distances\n{table_text(pd.concat([self.groups, self.distances], axis='columns'), 4)}"


def _pairs(rows: ArrayLike, metric: str) -> Array:
    from scipy.spatial.distance import pdist

    return pdist(np.asarray(rows), metric)


def _between_values(metric: str, data: Data) -> Array:
    return _pairs(shared_values(data).T, metric)


def _between_increments(data: Data) -> Array:
    return np.sqrt(2 * _pairs(shared_values(data).diff()[1:].T, "correlation").clip(min=0))


def _between_laws(change: Callable[[pd.DataFrame], pd.DataFrame], data: Data) -> Array:
    """For samples of one size, Wasserstein's distance is the mean gap between their sorted values."""
    ordered = np.sort(change(shared_values(data))[1:].T)
    return _pairs(ordered, "cityblock") / ordered.shape[1]


def _between_operators(data: Data) -> Array:
    """The symmetrised frequencies of moves between cells: the Markov operator in a basis of indicators."""
    values = shared_values(data).to_numpy()
    edges = np.quantile(values, np.linspace(0, 1, CELLS + 1))
    counts = [np.histogram2d(series[:-1], series[1:], [edges, edges])[0] for series in values.T]
    return _pairs([(moves + moves.T).ravel() / (2 * moves.sum()) for moves in counts], "cityblock")


#: Each gives the distance of every pair, in scipy's condensed order.
DISTANCES: dict[str, Callable[[Data], Array]] = {
    "correlation": _between_increments,
    "increments": functools.partial(_between_laws, pd.DataFrame.diff),
    "returns": functools.partial(_between_laws, pd.DataFrame.pct_change),
    "markov": _between_operators,
    "euclidean": functools.partial(_between_values, "euclidean"),
    "manhattan": functools.partial(_between_values, "cityblock"),
    "maximum": functools.partial(_between_values, "chebyshev"),
    "canberra": functools.partial(_between_values, "canberra"),
}


@r_function()
def clusterSeries(
    x: Yuima | Data | SeriesLike, distance: str = "correlation", linkage: str = "average", groups: int = 2
) -> Clusters:
    r"""Cluster series hierarchically, at the times that they share. `plot` draws the tree and a map.

    Args:
        x: Two or more series: a data or yuima object, or anything that `setData` takes.
        distance: `"correlation"` is $\sqrt{2(1 - \rho)}$ of the increments. `"increments"` and `"returns"` are
            Wasserstein's distance between their laws. `"markov"` compares the frequencies of moves between the deciles
            of all the values. `"euclidean"`, `"manhattan"`, `"maximum"` and `"canberra"` compare the values.
        linkage: `"average"`, `"complete"`, `"single"`, `"weighted"`, `"ward"`, `"centroid"` or `"median"`.
        groups: The most groups into which the tree is cut.

    Returns:
        Each series' group in `groups`, the `distances` between the series, and the `tree` of merges.

    Example:
        >>> series = dict(a=[0, 1, 0, 2], b=[0, 2, 0, 5], c=[0, -1, 0, -2])
        >>> clusterSeries(series).groups.to_dict()
        {'a': 1, 'b': 1, 'c': 2}
    """
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    measure, data = choose(DISTANCES, distance, "distance"), several_series(x, "Clustering")
    one_of(LINKAGES, linkage, "linkage")
    if as_count(groups, "groups") > len(data.names):
        raise InputError(f"{len(data.names)} series cannot form {groups} groups.")
    with np.errstate(all="ignore"):
        pairs = measure(data)
    if not np.isfinite(pairs).all():
        raise DataError(f"distance='{distance}' is undefined here: a series is zero, or its increments never vary.")
    tree = hierarchy.linkage(pairs, linkage)
    members = pd.Series(hierarchy.fcluster(tree, groups, "maxclust"), data.names, name="group")
    return Clusters(pd.DataFrame(squareform(pairs), data.names, data.names), tree, members)


generics.plot.register(Clusters, r_function()(lambda x, ax=None: draw_clusters(x.tree, x.map, x.groups, ax)))
