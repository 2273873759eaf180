"""Files and data sets."""

from pyuima.io.datasets import data
from pyuima.io.reading import inspect_file, read_series
from pyuima.io.writing import write_csv

__all__ = ["data", "inspect_file", "read_series", "write_csv"]
