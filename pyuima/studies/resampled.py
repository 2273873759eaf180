"""The bootstrap of a panel, which draws its subjects with replacement."""

import pandas as pd

from pyuima.model.yuima import Yuima, setYuima
from pyuima.rlang.random import generator


def resampled(yuima: Yuima, replication: int) -> Yuima:
    data = yuima.require_data()
    assert data.subjects is not None
    labels = pd.RangeIndex(count := len(data.subjects), name=data.subjects.labels.name)
    return setYuima(data.of_subjects(generator().integers(count, size=count), labels), yuima.model)
