"""Data in the words that R prints them in."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyuima.display.text import table_text
from pyuima.observations.block import Block
from pyuima.observations.subjects import Subjects
from pyuima.observations.units import time_text
from pyuima.rlang.numbers import format_number


def data_text(blocks: Sequence[Block], unit: str | None, extent: str) -> str:
    names = [name for block in blocks for name in block.names]
    table = pd.DataFrame([_description(block) for block in blocks for _ in block.names], index=names)
    uneven = (table["note"] == "*").any()
    lines = [
        f"Number of original time series: {len(names)}",
        extent,
        "",
        f"Number of zoo time series: {len(names)}",
        table_text(table if uneven else table.drop(columns="note")),
        *(["================", "* : maximal mesh"] if uneven else []),
        *([f"Time unit: {blocks[0].clock.unit_text(unit)}"] if unit else []),
    ]
    return "\n".join(lines)


def panel_text(subjects: Subjects, series: Sequence[str], covariates: Sequence[str], unit: str | None) -> str:
    counts, labels = np.diff(subjects.bounds), subjects.own.labels
    rows = " to ".join(map(str, dict.fromkeys([counts.min(), counts.max()])))
    lines = [
        f"Panel of {len(subjects)} subjects, with {rows} rows each and {counts.sum()} in all",
        f"Series: {', '.join(series)}",
        *([f"Other columns: {', '.join(covariates)}"] if covariates else []),
        f"Time range: [{time_text(labels.min())} ; {time_text(labels.max())}]",
        *([f"Time unit: {subjects.own.unit_text(unit)}"] if unit else []),
    ]
    return "\n".join(lines)


def _description(block: Block) -> dict[str, object]:
    clock = block.clock
    start, end = (block.time_text(0), block.time_text(-1)) if clock.calendar else (clock.start, clock.end)
    return {
        "length": len(clock),
        "time.min": start,
        "time.max": end,
        "delta": float(np.max(clock.steps, initial=0)),
        "note": "" if clock.regular else "*",
    }


def original_extent(blocks: Sequence[Block], source: object) -> str:
    if isinstance(source, np.ndarray):
        length, ends = len(source), [1, len(source)]
    else:
        length = max(len(block.clock) for block in blocks)
        labels = [block.clock.take(rows).labels[0] for block in blocks for rows in (slice(1), slice(-1, None))]
        ends = [min(labels), max(labels)]
    first, last = (format_number(end) if isinstance(end, float) else time_text(end) for end in ends)
    return f"length = {length}, time range [{first} ; {last}]"
