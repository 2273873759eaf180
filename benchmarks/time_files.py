"""Files: a million rows, from a new process to a fit."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.harness import Limit, process_timed

ROWS = 10**6


def comparisons() -> Iterator[Limit]:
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
            ours = process_timed("-m", "pyuima", "fit", path, "--model", "cir", "--estimator", "euler").first
            limit = 3 * min(process_timed("-c", read, path))
            basis = "3 times pandas' import and `read_csv`, with dates unparsed"
            yield Limit(f"`pyuima fit --model cir --estimator euler`: {spelling}", ours, basis, limit)
        for model in ("vasicek", "cir"):
            ours = process_timed("-m", "pyuima", "fit", path, "--model", model).first
            yield Limit(f"`pyuima fit --model {model}`, by the true likelihood: {spelling}", ours, basis, limit)
