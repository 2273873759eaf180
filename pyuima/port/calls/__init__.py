"""The rules that translate calls, by subject. Importing a module enters its rules in the table."""

from pyuima.port.calls import (  # noqa: F401
    building,
    distributions,
    indexing,
    labels,
    linear,
    loops,
    maths,
    matrices,
    numerics,
    operators,
    output,
    plots,
    sequences,
    summaries,
    tables,
    yuima,
)
from pyuima.port.matching import RULES

__all__ = ["RULES"]
