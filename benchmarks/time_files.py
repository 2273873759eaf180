"""Files: a million rows, from a new process to a fit."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.harness import Comparison, cold_seconds

ROWS = 10**6
FIT = """
import sys
from pyuima import *
model = setModel(drift="kappa*(level-x)", diffusion="sigma*sqrt(x)")
qmle(setYuima(model=model, data=setData(read_series(sys.argv[1]))))
"""
SPELLINGS = {
    "ISO times": {},
    "day-first times, semicolons, decimal commas": {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"},
}


def comparisons() -> Iterator[Comparison]:
    rate = 5 + lfilter([0.01], [1, -0.999], np.random.default_rng(1).standard_normal(ROWS))
    series = pd.Series(rate.round(6), pd.date_range("2020", periods=ROWS, freq="min", name="time"), name="rate")
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "rates.csv"))
        for spelling, options in SPELLINGS.items():
            series.to_csv(path, **options)
            marks = {name: mark for name, mark in options.items() if name != "date_format"}
            read = f"import sys, pandas; pandas.read_csv(sys.argv[1], **{marks})"
            yield Comparison(
                f"Import, read and fit CIR: {spelling}",
                cold_seconds("-c", FIT, path, runs=3),
                "pandas: import and read_csv, dates unparsed",
                cold_seconds("-c", read, path, runs=3),
                target=1 / 3,
            )
