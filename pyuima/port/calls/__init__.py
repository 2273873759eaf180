"""The rules that translate calls, by subject. Importing a module enters its rules in the table."""

from pyuima.port.calls import (  # noqa: F401
    additions,
    building,
    distributions,
    indexing,
    labels,
    linear,
    logic,
    loops,
    margins,
    maths,
    matrices,
    numerics,
    operators,
    output,
    plots,
    sequences,
    summaries,
    tables,
    templates,
    yuima,
)
from pyuima.port.matching import RULES

__all__ = ["RULES"]
