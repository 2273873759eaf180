"""From one criterion's scores, a row for each drift and a column for each diffusion, to its weights and choice."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyuima.display.result import NamedList


class Verdict(NamedTuple):
    """What one criterion says."""

    scores: Any
    weights: Any
    drift: str | None
    scale: str


def jointly(scores: pd.DataFrame) -> Verdict:
    row, column = np.unravel_index(scores.to_numpy().argmin(), scores.shape)
    return Verdict(scores, _weights(scores), scores.index[row], scores.columns[column])


def diffusions_only(scores: pd.DataFrame) -> Verdict:
    """The first row holds the scores without a drift."""
    first = scores.iloc[0].rename(None)
    return Verdict(first, _weights(first), None, first.idxmin())


def in_two_steps(scores: pd.DataFrame) -> Verdict:
    """A pair's weight is its diffusion's, times its drift's given that diffusion."""
    first, later = diffusions_only(scores), scores.iloc[1:]
    second = later[first.scale].rename(None)
    weights = _weights(later, axis=0) * first.weights
    return Verdict(NamedList(first=first.scores, second=second), weights, second.idxmin(), first.scale)


def _weights(scores: Any, axis: int | None = None) -> Any:
    from scipy.special import softmax

    weights = scores.copy()
    weights[:] = softmax(-scores.to_numpy() / 2, axis=axis)
    return weights
