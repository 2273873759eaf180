"""The library's matplotlib figures as Plotly charts, which give values on hover and can be zoomed.

A plot is thus written once, and that of a new family is interactive as it stands. Each panel is a chart of its own, so
that the page can stack them on a phone.
"""

from __future__ import annotations

import base64
import functools
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.container import BarContainer
from matplotlib.dates import DateLocator, get_epoch
from matplotlib.image import AxesImage
from matplotlib.lines import AxLine, Line2D
from matplotlib.patches import Patch
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FixedLocator
from numpy.typing import ArrayLike

from pyuima.arrays import Array

#: A trace, a layout or a part of one, in Plotly's JSON.
Spec = dict[str, Any]

DASHES = {"--": "dash", ":": "dot", "-.": "dashdot"}
STEPS = {"steps-post": "hv", "steps-pre": "vh", "steps": "vh", "steps-mid": "hvh"}
#: Pixels in one of matplotlib's points.
POINT = 1.35
#: A chart's height in pixels: alone, among others, and at least for each named tick.
TALL, SHORT, TICK = 360, 250, 20
#: More lines without names than this are a crowd of paths, which hovering passes over.
FEW_LINES = 4


class Undrawable(Exception):
    """The figure holds something for which there is no chart."""


def charts(panels: Sequence[Axes]) -> tuple[int, list[Spec]]:
    """The number of columns, and a chart for each panel."""
    shown = [panel for panel in panels if panel.get_visible()]
    if (grid := shown[0].get_gridspec()) is None or len({panel.get_position().bounds for panel in shown}) < len(shown):
        raise Undrawable
    first = shown[0].get_subplotspec()
    columns = first.get_topmost_subplotspec().get_geometry()[1] if first else grid.ncols
    return min(columns, len(shown)), [_chart(panel, shown) for panel in shown]


def _chart(panel: Axes, among: Sequence[Axes]) -> Spec:
    groups = [group for group in panel.containers if isinstance(group, BarContainer)]
    bars = {bar for group in groups for bar in group}
    artists = [*panel.images, *panel.collections, *panel.patches, *panel.lines, *panel.texts, *panel.artists]
    artists = [artist for artist in artists if artist.get_visible() and artist not in bars]
    # Reading the limits settles them, and with them the lines that span the panel.
    layout: Spec = {"xaxis": _axis(panel.xaxis, panel.get_xlim()), "yaxis": _axis(panel.yaxis, panel.get_ylim())}
    traces = [_bars(group, panel) for group in groups]
    traces += [trace for artist in sorted(artists, key=Artist.get_zorder) for trace in _traces(artist, panel)]
    nameless = [trace for trace in traces if trace.get("mode") == "lines" and not {"hoverinfo", "name"} & set(trace)]
    for trace in nameless if len(nameless) > FEW_LINES else ():
        trace["hoverinfo"] = "skip"
    for trace in traces:
        trace.setdefault("showlegend", "name" in trace)
        trace.setdefault("name", "")
    is_scattered = panel.images or any(isinstance(artist, PathCollection) for artist in artists)
    layout |= {
        "title": {"text": _plain(panel.get_title() or panel.get_title("left"))},
        "showlegend": panel.get_legend() is not None,
        "hovermode": "closest" if is_scattered else "x unified",
        "height": max(TALL if len(among) == 1 else SHORT, 100 + TICK * len(layout["yaxis"].get("tickvals", ()))),
    }
    if panel.get_aspect() == 1:
        layout["yaxis"]["scaleanchor"], layout["height"] = "x", max(layout["height"], TALL)
    shared = panel.get_shared_x_axes()
    return {
        "data": traces,
        "layout": layout,
        "group": next(k for k, p in enumerate(among) if p is panel or shared.joined(p, panel)),
    }


def _plain(text: str) -> str:
    """Plotly reads some tags in a label."""
    return escape(text, quote=False).replace("\n", "<br>")


def _is_dated(axis: Axis) -> bool:
    return isinstance(axis.get_major_locator(), DateLocator)


def _values(axis: Axis, values: ArrayLike) -> Any:
    """Dates as text, and numbers as one of Plotly's typed arrays."""
    numbers = np.asarray(values, float)
    if _is_dated(axis):
        moments = np.datetime64(get_epoch(), "ms") + np.round(numbers * 86_400_000).astype("timedelta64[ms]")
        return np.datetime_as_string(moments, unit="auto").tolist()
    return {"dtype": "f8", "bdata": base64.b64encode(numbers.astype("<f8").tobytes()).decode()}


def _axis(axis: Axis, limits: tuple[float, float]) -> Spec:
    spec: Spec = {"title": {"text": _plain(axis.get_label_text())}, "type": axis.get_scale(), "range": list(limits)}
    if _is_dated(axis):
        return spec | {"type": "date", "range": _values(axis, limits)}
    if spec["type"] == "log":
        return spec | {"range": np.log10(limits).tolist()}
    if spec["type"] != "linear":
        raise Undrawable
    if isinstance(axis.get_major_locator(), FixedLocator):
        texts = [_plain(label.get_text()) for label in axis.get_ticklabels()]
        spec |= {"tickvals": np.asarray(axis.get_majorticklocs(), float).tolist(), "ticktext": texts}
    return spec


def _colour(colour: Any, alpha: float | None = None) -> str:
    red, green, blue, opacity = to_rgba(colour, alpha)
    return f"rgba({255 * red:.0f},{255 * green:.0f},{255 * blue:.0f},{opacity:.3g})"


def _trace(artist: Artist, panel: Axes, points: Array, **more: Any) -> Spec:
    """`points` are in the artist's own coordinates. What spans the panel or is placed on it is no datum to hover on."""
    placing = artist.get_data_transform() if isinstance(artist, Patch) else artist.get_transform()
    if placing is not panel.transData and not isinstance(artist, PathCollection):
        points, more = (placing - panel.transData).transform(points), more | {"hoverinfo": "skip"}
    label = str(artist.get_label())
    named = {"name": _plain(label), "legendgroup": _plain(label)} if label and label[0] != "_" else {}
    return {"x": _values(panel.xaxis, points[:, 0]), "y": _values(panel.yaxis, points[:, 1]), **named, **more}


@functools.singledispatch
def _traces(artist: Artist, panel: Axes) -> Iterator[Spec]:
    raise Undrawable


@_traces.register
def _line(line: Line2D, panel: Axes) -> Iterator[Spec]:
    colour = _colour(line.get_color(), line.get_alpha())
    modes = {"lines": line.get_linestyle(), "markers": line.get_marker()}
    style = {"color": colour, "width": POINT * line.get_linewidth(), "shape": STEPS.get(line.get_drawstyle(), "linear")}
    trace = _trace(
        line,
        panel,
        np.asarray(line.get_xydata()),
        mode="+".join(mode for mode, look in modes.items() if look not in ("", " ", "None", "none")) or "none",
        line=style | {"dash": DASHES.get(str(line.get_linestyle()), "solid")},
        marker={
            "color": colour,
            "size": POINT * line.get_markersize(),
            "symbol": "x" if modes["markers"] == "x" else 0,
        },
    )
    yield trace | ({"hoverinfo": "skip"} if isinstance(line, AxLine) else {})


def _area(artist: Artist, panel: Axes, outline: Array, colour: Any) -> Iterator[Spec]:
    """Its way out and its way back as two lines, so that hovering gives both edges of a band."""
    turn = int(outline[:, 0].argmax()) + 1
    edge = {"mode": "lines", "line": {"width": 0, "color": _colour(colour)}}
    out, back = outline[:turn], outline[turn - 1 :][::-1]
    yield _trace(artist, panel, out, **edge, showlegend=False)
    yield _trace(artist, panel, back, **edge, fill="tonexty", fillcolor=_colour(colour))


@_traces.register
def _bands(bands: PolyCollection, panel: Axes) -> Iterator[Spec]:
    for count, path in enumerate(bands.get_paths()):
        for trace in _area(bands, panel, np.asarray(path.vertices), bands.get_facecolor()[0]):
            yield trace | ({"showlegend": False} if count else {})


@_traces.register
def _patch(patch: Patch, panel: Axes) -> Iterator[Spec]:
    outline = patch.get_patch_transform().transform(patch.get_path().vertices)
    if patch.get_fill():
        yield from _area(patch, panel, outline, patch.get_facecolor())
    else:
        yield _trace(patch, panel, outline, mode="lines", line={"color": _colour(patch.get_edgecolor())})


@_traces.register
def _segments(lines: LineCollection, panel: Axes) -> Iterator[Spec]:
    """One trace for each colour, with gaps between the segments."""
    by_colour: dict[str, list[ArrayLike]] = {}
    colours = np.atleast_2d(lines.get_edgecolor())
    for count, segment in enumerate(lines.get_segments()):
        if len(segment):
            by_colour.setdefault(_colour(colours[count % len(colours)]), []).extend([segment, [[np.nan, np.nan]]])
    for colour, parts in by_colour.items():
        style = {"color": colour, "width": POINT * float(np.ravel(lines.get_linewidth())[0])}
        yield _trace(lines, panel, np.vstack(parts), mode="lines", line=style, hoverinfo="skip")


@_traces.register
def _dots(dots: PathCollection, panel: Axes) -> Iterator[Spec]:
    dots.update_scalarmappable()
    colours = [_colour(colour) for colour in dots.get_facecolor()] or ["black"]
    marker = {"color": colours if len(colours) > 1 else colours[0], "size": POINT * float(dots.get_sizes()[0]) ** 0.5}
    yield _trace(dots, panel, np.asarray(dots.get_offsets()), mode="markers", marker=marker)


@_traces.register
def _heat_map(image: AxesImage, panel: Axes) -> Iterator[Spec]:
    cells: np.ma.MaskedArray = np.ma.masked_invalid(np.ma.asarray(image.get_array()))
    left, right, bottom, top = image.get_extent()
    first, last = (top, bottom) if image.origin == "upper" else (bottom, top)
    width, height = (right - left) / cells.shape[1], (last - first) / cells.shape[0]
    yield {
        "type": "heatmap",
        "z": cells.tolist(),
        "x0": left + width / 2,
        "dx": width,
        "y0": first + height / 2,
        "dy": height,
        **dict(zip(("zmin", "zmax"), map(float, image.get_clim()), strict=True)),
        "colorscale": [[share, _colour(image.get_cmap()(share))] for share in np.linspace(0, 1, 11).tolist()],
        "colorbar": {"thickness": 10, "outlinewidth": 0},
        "hovertemplate": "%{y}, %{x}: %{z:.4g}<extra></extra>",
    }


@_traces.register
def _label(text: Text, panel: Axes) -> Iterator[Spec]:
    style = {"text": [_plain(text.get_text())], "textfont": {"color": _colour(text.get_color())}, "hoverinfo": "skip"}
    if isinstance(text, Annotation):
        x, y = text.xy
        place = {"x": _values(panel.xaxis, [x]), "y": _values(panel.yaxis, [y]), "cliponaxis": False}
        # An unseen marker keeps the text off its point.
        side = {"textposition": "top center" if text.xyann[1] > 0 else "bottom center"}
        yield place | style | side | {"mode": "markers+text", "marker": {"size": 10, "opacity": 0}}
    else:
        yield _trace(text, panel, np.array([text.get_unitless_position()]), mode="text", **style)


def _bars(group: BarContainer, panel: Axes) -> Spec:
    if group.orientation != "vertical" or _is_dated(panel.xaxis):
        raise Undrawable
    left, base, width, height = np.array([(*bar.get_xy(), bar.get_width(), bar.get_height()) for bar in group]).T
    labels = [label for label in (group.get_label(), group[0].get_label()) if label and label[0] != "_"]
    return {
        "type": "bar",
        "x": (left + width / 2).tolist(),
        "y": _values(panel.yaxis, height),
        "width": width.tolist(),
        "base": base.tolist(),
        "marker": {"color": _colour(group[0].get_facecolor())},
        **({"name": _plain(labels[0])} if labels else {}),
    }
