"""Figures as charts: the same numbers, in Plotly's terms."""

import base64

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from pyuima import namedModel
from pyuima.display.series import draw_line
from pyuima.gui.charts import charts
from pyuima.gui.outputs import equations_html, plot_html


@pytest.fixture
def panel():
    return Figure().add_subplot()


def traces(panel):
    return charts([panel])[1][0]["data"]


def numbers(array):
    return np.frombuffer(base64.b64decode(array["bdata"])).tolist()


def test_a_line_keeps_its_dates_and_every_digit(panel):
    series = pd.Series([187.151234567, 187.2], pd.to_datetime(["2024-03-01 00:00", "2024-03-04 09:30"]), name="<b>")
    draw_line(panel, series, {})
    (line,) = traces(panel)
    assert (line["x"], numbers(line["y"])) == (["2024-03-01", "2024-03-04T09:30"], series.tolist())
    assert line["name"] == "&lt;b&gt;"


def test_a_band_has_both_its_edges(panel):
    panel.fill_between([0, 1, 2], [1, 2, 3], [4, 6, 8], label="95%")
    edges = [dict(zip(numbers(edge["x"]), numbers(edge["y"]), strict=True)) for edge in traces(panel)]
    assert [edge[1] for edge in edges] == [2, 6]


def test_what_spans_the_panel_is_placed_but_not_hovered_on(panel):
    panel.plot([10, 20], [1, 2])
    panel.axvline(15)
    _, rule = traces(panel)
    assert (numbers(rule["x"]), numbers(rule["y"])) == (pytest.approx([15, 15]), pytest.approx(panel.get_ylim()))
    assert rule["hoverinfo"] == "skip"


def test_bars_and_heat_maps_keep_their_values(panel):
    panel.bar([1, 2], [5, -3])
    panel.imshow([[1, 2], [3, 4]])
    bars, cells = traces(panel)
    assert (bars["x"], numbers(bars["y"])) == ([1, 2], [5, -3])
    assert (cells["z"], cells["y0"], cells["dy"]) == ([[1, 2], [3, 4]], 0, 1)


def test_any_other_figure_is_a_still_picture(panel):
    panel.contourf([[1, 2], [3, 4]])
    assert plot_html(panel).startswith("<img")


def test_the_law_of_a_reading_is_typeset_without_its_mark_of_alignment():
    typeset = equations_html(namedModel("vasicek", noise=True))
    assert typeset.count("<math") == 2
    assert ">&<" not in typeset
    assert "&amp;" not in typeset
