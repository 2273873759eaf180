"""Which filter a model gets."""

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.families.hidden.filter import StateFilter
from pyuima.families.hidden.linear.model import LinearFilter, linear_form
from pyuima.families.hidden.table import ReadingTable
from pyuima.model.hidden import HiddenModel


def first_filter(model: HiddenModel, table: ReadingTable) -> StateFilter:
    if linear_form(model):
        return LinearFilter(model, table)
    raise ModelError("Only linear models with hidden states can be filtered.")


def accurate_filter(model: HiddenModel, table: ReadingTable, theta: Array) -> StateFilter:
    return first_filter(model, table)
