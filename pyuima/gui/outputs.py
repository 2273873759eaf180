"""The values of a job's outputs, as HTML and as files."""

import base64
import io
from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from pyuima.io.writing import csv_text
from pyuima.model.model import Model
from pyuima.model.views import noise_text
from pyuima.observations.units import time_text
from pyuima.rlang.generics import toLatex

#: A longer table shows `SAMPLED_ROWS` evenly spread rows. Its download has them all.
MOST_ROWS, SAMPLED_ROWS, MOST_COLUMNS = 50, 8, 60
#: A figure's width in inches, on a desktop and on a phone.
WIDE, NARROW = 10.0, 4.2


def _frame(value: pd.Series | pd.DataFrame) -> pd.DataFrame:
    frame = pd.DataFrame(value)
    if frame.columns.nlevels > 1:
        return frame.set_axis([" ".join(map(str, levels)) for levels in frame.columns], axis="columns")
    return frame


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return time_text(value)
    if isinstance(value, float):
        return f"{value:.2f}".removesuffix(".00") if 1000 <= abs(value) < 1e9 else f"{value + 0:.4g}"
    return escape(str(value))


def table_html(value: pd.Series | pd.DataFrame, is_narrow: bool) -> str:
    whole = _frame(value)
    rows = np.linspace(0, len(whole) - 1, SAMPLED_ROWS).astype(int) if len(whole) > MOST_ROWS else slice(None)
    frame = whole.iloc[rows, :MOST_COLUMNS]
    head = "".join(f"<th>{_cell(name)}</th>" for name in [frame.index.name, *frame.columns])
    body = "".join(
        f"<tr><th>{_cell(label)}</th>{''.join(f'<td>{_cell(cell)}</td>' for cell in cells)}</tr>"
        for label, *cells in frame.itertuples(name=None)
    )
    caption = f"<caption>{len(frame)} of {len(whole):,} rows</caption>" if len(frame) < len(whole) else ""
    return f'<div class="scrolls"><table>{caption}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def figures_html(value: pd.Series, is_narrow: bool) -> str:
    tiles = (f"<div><dt>{_cell(name)}</dt><dd>{_cell(figure)}</dd></div>" for name, figure in value.items())
    return f'<dl class="figures">{"".join(tiles)}</dl>'


def picture(axes: Any, is_narrow: bool, format: str) -> bytes:
    """The figure that a `plot` drew, resized for the page. On a phone its panels are stacked."""
    panels = list(np.ravel(axes))
    figure = panels[0].figure
    rows, columns = panels[0].get_subplotspec().get_topmost_subplotspec().get_geometry()[:2]
    if is_narrow and columns > 1:
        rows, grid = len(panels), figure.add_gridspec(len(panels))
        for row, panel in enumerate(panels):
            panel.set_subplotspec(grid[row])
    if is_narrow and (legend := panels[0].get_legend()) and len(legend.get_texts()) > 3:
        _wrap_legend(panels[0])
    height = 1.2 + 2.0 * rows if is_narrow else 1.4 + 1.8 * rows if rows > 1 or columns > 2 else 3.8
    figure.set_size_inches(NARROW if is_narrow else WIDE, height)
    file = io.BytesIO()
    figure.savefig(file, format=format, dpi=160)
    return file.getvalue()


def _wrap_legend(panel: Any) -> None:
    labels = [text.get_text() for text in panel.get_legend().get_texts()]
    above = {"loc": "lower left", "bbox_to_anchor": (0, 1), "frameon": False, "fontsize": "small"}
    for text in panel.legend(panel.get_legend().legend_handles, labels, ncols=3, **above).get_texts():
        text.set_parse_math(False)


def plot_html(axes: Any, is_narrow: bool) -> str:
    drawing = base64.b64encode(picture(axes, is_narrow, "svg")).decode()
    return f'<img alt="Plot of the result" src="data:image/svg+xml;base64,{drawing}">'


def equations_html(model: Model, is_narrow: bool) -> str:
    from latex2mathml.converter import convert

    # The lines between `$$ \begin{aligned}` and its end, each typeset alone.
    lines = [line.removesuffix(r"\\").replace("&=", "=", 1) for line in toLatex(model).splitlines()[2:-2]]
    parts = [convert(line, display="block") for line in lines]
    parts += [f"<p>{escape(line)}</p>" for line in noise_text(model)]
    return f'<div class="equations scrolls">{"".join(parts)}</div>'


def words_html(value: Any, is_narrow: bool) -> str:
    return f'<p class="words">{escape(str(value))}</p>' if value else ""


def printed_html(value: Any, is_narrow: bool) -> str:
    return f"<pre>{escape(str(value))}</pre>"


RENDERERS: dict[str, Callable[[Any, bool], str]] = {
    "table": table_html,
    "figures": figures_html,
    "plot": plot_html,
    "equations": equations_html,
    "words": words_html,
    "printed": printed_html,
}
#: The files in which each kind of output can be downloaded.
FORMATS = {"table": ("csv",), "figures": ("csv",), "plot": ("png", "svg", "pdf")}


def file_of(value: Any, format: str) -> bytes:
    return csv_text(_frame(value)).encode() if format == "csv" else picture(value, False, format)
