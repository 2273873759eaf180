"""The keywords of `qmle`, for the signatures of the functions that pass them on."""

from typing import TypedDict

from pyuima.inputs import ParameterValues


class SearchOptions(TypedDict, total=False):
    method: str
    fixed: ParameterValues | None
    lower: ParameterValues | None
    upper: ParameterValues | None
    joint: bool
    threshold: float | None
    rcpp: bool | None
    moments: str


class QmleOptions(SearchOptions, total=False):
    start: ParameterValues | None
