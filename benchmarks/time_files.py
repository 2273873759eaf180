"""Files: a million rows, from a new process to a fit."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.harness import Comparison, cold_seconds

ROWS = 10**6


def comparisons() -> Iterator[Comparison]:
    rate = 5 + lfilter([0.01], [1, -0.999], np.random.default_rng(1).standard_normal(ROWS))
    minutes = pd.date_range("2020", periods=ROWS, freq="min")
    spellings = {
        "ISO times": (minutes, {}),
        "day-first times, semicolons, decimal commas": (
            minutes.strftime("%d.%m.%Y %H:%M"),
            {"sep": ";", "decimal": ","},
        ),
        "times as numbers": (np.arange(ROWS) / 100, {}),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "rates.csv"))
        for spelling, (times, marks) in spellings.items():
            pd.DataFrame({"time": times, "rate": rate.round(6)}).to_csv(path, index=False, **marks)
            read = f"import sys, pandas; pandas.read_csv(sys.argv[1], **{marks})"
            yield Comparison(
                f"pyuima fit --model cir, with residual tests: {spelling}",
                cold_seconds("-m", "pyuima", "fit", path, "--model", "cir", runs=3),
                "pandas: import and read_csv, dates unparsed",
                cold_seconds("-c", read, path, runs=3),
                target=1 / 3,
            )
