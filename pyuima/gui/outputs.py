"""The values of a job's outputs, as HTML and as files."""

import base64
import functools
import io
import json
import math
import textwrap
from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from pyuima.inputs import Drawn
from pyuima.io.writing import csv_text
from pyuima.model.model import Model
from pyuima.model.views import noise_text
from pyuima.observations.units import time_text

#: A longer table shows `SAMPLED_ROWS` evenly spread rows. Its download has them all.
MOST_ROWS, SAMPLED_ROWS, MOST_COLUMNS = 50, 8, 60
#: On a phone, each row of a table with more columns than this is laid out as a card.
FEW_COLUMNS = 5
#: A downloaded figure's width in inches, and the characters in a line of its caption.
WIDTH, CAPTION_LINE = 10.0, 150


def _frame(value: pd.Series | pd.DataFrame) -> pd.DataFrame:
    frame = pd.DataFrame(value)
    if frame.columns.nlevels > 1:
        return frame.set_axis([" ".join(map(str, levels)) for levels in frame.columns], axis="columns")
    return frame


def _cell(value: Any, digits: int = 4) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return time_text(value)
    if isinstance(value, float):
        is_large = 10 ** (digits - 1) <= abs(value) < 1e9
        return f"{value:.2f}".removesuffix(".00") if is_large else f"{value + 0:.{digits}g}"
    return escape(str(value))


def _digits(column: pd.Series, least: int) -> int:
    """Enough to show two digits of the spread of the column's numbers."""
    if column.dtype.kind != "f":
        return least
    finite = column[column.abs() < math.inf]
    if not 1e-8 * (size := finite.abs().max()) < (spread := finite.max() - finite.min()):
        return least
    return max(least, 2 + math.ceil(math.log10(size / spread)))


def _column_html(column: pd.Series, digits: int) -> list[str]:
    return [f'<td data-label="{_cell(column.name)}">{_cell(cell, digits)}</td>' for cell in column]


def table_html(value: pd.Series | pd.DataFrame | None, digits: int = 4) -> str:
    if value is None:
        return ""
    whole = _frame(value)
    rows = np.linspace(0, len(whole) - 1, SAMPLED_ROWS).astype(int) if len(whole) > MOST_ROWS else slice(None)
    frame = whole.iloc[rows, :MOST_COLUMNS]
    head = "".join(f"<th>{_cell(name)}</th>" for name in [frame.index.name, *frame.columns])
    columns = [_column_html(column, _digits(column, digits)) for _, column in frame.items()]
    body = "".join(
        f"<tr><th>{_cell(label, 7)}</th>{''.join(cells)}</tr>"
        for label, *cells in zip(frame.index, *columns, strict=True)
    )
    caption = f"<caption>{len(frame)} of {len(whole):,} rows</caption>" if len(frame) < len(whole) else ""
    table = f"{caption}<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"
    style = "wide" if frame.shape[1] > FEW_COLUMNS else ""
    return f'<div class="scrolls"><table class="{style}">{table}</table></div>'


def figures_html(value: pd.Series) -> str:
    tiles = (f"<div><dt>{_cell(name)}</dt><dd>{_cell(figure)}</dd></div>" for name, figure in value.items())
    return f'<dl class="figures">{"".join(tiles)}</dl>'


def picture(axes: Drawn, format: str, caption: str = "") -> bytes:
    """The figure that a `plot` drew, with the caption below it."""
    figure = np.array(axes).flat[0].figure
    figure.set_size_inches(WIDTH, figure.get_figheight() + 0.4)
    figure.supxlabel(textwrap.fill(caption, CAPTION_LINE), fontsize="small", parse_math=False)
    file = io.BytesIO()
    figure.savefig(file, format=format, dpi=160)
    return file.getvalue()


def plot_html(axes: Drawn) -> str:
    """Charts that charts.js draws; or a still picture, if the figure holds something that they cannot show."""
    from pyuima.gui.charts import Undrawable, charts

    try:
        columns, panels = charts(list(np.array(axes).flat))
    except Undrawable:
        drawing = base64.b64encode(picture(axes, "svg")).decode()
        return f'<img alt="Plot of the result" src="data:image/svg+xml;base64,{drawing}">'
    texts = (escape(json.dumps(panel), quote=False).replace("'", "&#39;") for panel in panels)
    holders = "".join(f"<div class=chart role=figure data-chart='{text}'></div>" for text in texts)
    return f'<div class="charts" style="--columns: {columns}">{holders}</div>'


def equations_html(model: Model) -> str:
    from latex2mathml.converter import convert

    # Each line is typeset alone, so it needs no mark to align it with the others.
    parts = [convert(line.replace("&", "", 1), display="block") for line in model.latex_lines()]
    parts += [f"<p>{escape(line)}</p>" for line in noise_text(model)]
    return f'<div class="equations scrolls">{"".join(parts)}</div>'


def words_html(value: object) -> str:
    return f'<p class="words">{escape(str(value))}</p>' if value else ""


def printed_html(value: object) -> str:
    return f"<pre>{escape(str(value))}</pre>"


RENDERERS: dict[str, Callable[[Any], str]] = {
    "table": table_html,
    "values": functools.partial(table_html, digits=8),
    "figures": figures_html,
    "plot": plot_html,
    "equations": equations_html,
    "words": words_html,
    "printed": printed_html,
}
#: The files in which each kind of output can be downloaded.
FORMATS = dict.fromkeys(("table", "values", "figures"), ("csv",)) | {"plot": ("png", "svg", "pdf")}


def file_of(value: Any, format: str, caption: str) -> bytes:
    """In a table the caption is in a last column, which leaves the file plain CSV."""
    if format != "csv":
        return picture(value, format, caption)
    frame = _frame(value).copy()
    frame.insert(frame.shape[1], "about", ["" if row else caption for row in range(len(frame))], allow_duplicates=True)
    return csv_text(frame).encode()
