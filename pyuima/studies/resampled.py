"""The bootstrap of a panel, which draws its subjects with replacement."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pyuima.model.yuima import Yuima, setYuima
from pyuima.observations.block import Block
from pyuima.rlang.random import generator


def resampled(yuima: Yuima, replication: int) -> Yuima:
    data = yuima.require_data()
    assert data.subjects is not None
    old, count = data.subjects, len(data.subjects)
    subjects, rows = old.taken(generator().integers(count, size=count), pd.RangeIndex(count, name=old.labels.name))

    def drawn(block: Block) -> Block:
        places = np.full(len(old.axis), -1)
        places[old.axis.times.searchsorted(block.clock.times)] = np.arange(len(block.values))
        own = places[rows]
        clock = subjects.axis if (own >= 0).all() else subjects.axis.take(own >= 0)
        return Block(clock, block.values[own[own >= 0]], block.names)

    blocks, covariates = (tuple(map(drawn, part)) for part in (data.blocks, data.covariates))
    return setYuima(replace(data, blocks=blocks, covariates=covariates, subjects=subjects), yuima.model)
