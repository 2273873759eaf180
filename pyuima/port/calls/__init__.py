"""The rules that translate calls, by subject. Importing a module enters its rules in the table."""

from pyuima.port.calls import (
    building,
    indexing,
    labels,
    linear,
    loops,
    maths,
    operators,
    output,
    plots,
    tables,
    yuima,
)
from pyuima.port.matching import RULES

__all__ = [
    "RULES",
    "building",
    "indexing",
    "labels",
    "linear",
    "loops",
    "maths",
    "operators",
    "output",
    "plots",
    "tables",
    "yuima",
]
