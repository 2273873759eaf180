"""The rules that translate calls, by subject. Importing a module enters its rules in the table."""

from pyuima.port.calls import building, formulas, output, table  # noqa: F401
from pyuima.port.matching import RULES

__all__ = ["RULES"]
