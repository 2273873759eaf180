"""The subjects of a panel, drawn over one another."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyuima.display.figure import DATA, drawn
from pyuima.display.series import series_panels
from pyuima.inputs import Drawn, Panels


def draw_subjects(series: Sequence[pd.Series], ax: Panels | None = None, **style: Any) -> Drawn:
    """A line for each subject, and axes for each series. Their index holds the subject and the time."""
    axes = series_panels(len(series), ax)
    for own, panel in zip(series, itertools.cycle(axes)):
        # One line with a break at each join is far quicker to draw than a line for each subject.
        joins = np.flatnonzero(np.diff(own.index.codes[0])) + 1
        times = own.index.get_level_values(1)[np.insert(np.arange(len(own)), joins, joins)]
        opacity = float(np.clip(3 / np.sqrt(len(joins) + 1), 0.15, 1))
        look: dict[str, Any] = {"color": DATA, "linewidth": 0.8, "alpha": opacity}
        panel.plot(times, np.insert(own.to_numpy(), joins, np.nan), **look | style)
        panel.set_ylabel(str(own.name), parse_math=False)
    axes[-1].set_xlabel(str(series[0].index.names[1]), parse_math=False)
    return drawn(axes)
