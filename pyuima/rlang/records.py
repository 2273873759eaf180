"""Moved to `pyuima.display.result`."""

from pyuima.display.result import NamedList, Result, ResultList
from pyuima.display.text import paragraphs

Record = Report = Result
__all__ = ["NamedList", "Record", "Report", "Result", "ResultList", "paragraphs"]
