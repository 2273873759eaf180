"""What is added to a plot, and the panels and files that plots go to."""

from collections.abc import Sequence

from pyuima.port.calls.indexing import item, selected
from pyuima.port.calls.plots import new_plot, plot_options, style_of
from pyuima.port.matching import Given, rule
from pyuima.port.scope import Scope
from pyuima.port.values import (
    NULL,
    ONE,
    UntranslatableError,
    Value,
    action,
    commas,
    integer,
    keywords,
    scalar,
    text,
)
from pyuima.rlang.tree import Call

CORNERS = {"top": "upper", "bottom": "lower", "left": "left", "right": "right"}


@rule("abline")
def straight(
    a: Value | None = None,
    b: Value | None = None,
    h: Value | None = None,
    v: Value | None = None,
    dots: Sequence[Given] = (),
) -> Value:
    style, lines = style_of(plot_options(dots)), []
    if a and not b and (a.size == 2 or "coefficients" in (a.fields or ())):
        pair = item(a, text("coefficients")) if a.fields else a
        a, b = (selected(pair, [integer(position)]) for position in (1, 2))
    if bool(a) != bool(b):
        raise UntranslatableError("abline() is translated for a and b, h or v")
    if a and b:
        lines.append(f"plt.axline((0, {a.single}), slope={b.single}{style})")
    for function, at in (("axhline", h), ("axvline", v)):
        if at:
            lines += (
                [f"plt.{function}({at}{style})"]
                if at.form == "scalar"
                else [f"for item in {at.flat}:", f"\tplt.{function}(item{style})"]
            )
    return action(*lines)


@rule("legend")
def legend(x: Value, y: Value | None = None, legend: Value | None = None, dots: Sequence[Given] = ()) -> Value:
    styles = {str(name): value for name, value in dots if name in ("col", "lty")}
    place = " ".join(ours for theirs, ours in CORNERS.items() if theirs in x.word) if x.words else ""
    location = text(place) if " " in place else None
    return action(f"legend({legend or y or NULL}{keywords(loc=location, **styles)})")


@rule("title")
def title(scope: Scope, main: Value = NULL, dots: Sequence[Given] = ()) -> Value:
    return new_plot(scope, [], {"main": main} | plot_options(dots), add=ONE)


@rule("polygon")
def polygon(x: Value, y: Value, dots: Sequence[Given]) -> Value:
    options = plot_options(dots)
    return action(f"plt.fill({x.flat}, {y.flat}{style_of(options)}{', fill=False' * ('col' not in options)})")


@rule("segments")
def segments(x0: Value, y0: Value, x1: Value, y1: Value, dots: Sequence[Given]) -> Value:
    ends = (f"np.broadcast_arrays({a.elements}, {b.elements})" for a, b in ((x0, x1), (y0, y1)))
    return action(f"plt.plot({', '.join(ends)}{style_of(plot_options(dots))})")


@rule("text")
def label(x: Value, y: Value, labels: Value, dots: Sequence[Given]) -> Value:
    colour_only = {name: value for name, value in plot_options(dots).items() if name == "col"}
    return action(f"plt.text({x.single}, {y.single}, {labels.single}, ha='center'{style_of(colour_only, None)})")


@rule("mtext")
def margin_text(text: Value, dots: Sequence[Given]) -> Value:
    return action(f"plt.title({text.single}, loc='right')")


@rule("rug")
def rug(x: Value, dots: Sequence[Given]) -> Value:
    return action(f"rug({x.flat})")


@rule("qqline")
def quartile_line(y: Value, dots: Sequence[Given]) -> Value:
    points = f"zip(stats.norm.ppf([0.25, 0.75]), np.nanquantile({y.flat}, [0.25, 0.75]))"
    return action(f"plt.axline(*{points}{style_of(plot_options(dots))})")


@rule("rgb")
def mixed(red: Value, green: Value, blue: Value, alpha: Value = ONE) -> Value:
    return scalar(f"rgb({commas(part.single for part in (red, green, blue, alpha))})", "text")


@rule("grid")
def grid(node: Call) -> Value:
    return action("plt.grid()")


@rule("layout")
def grid_of_panels(mat: Value) -> Value:
    if mat.form != "matrix":
        raise UntranslatableError("layout() is translated for a matrix")
    return action(f"layout({mat})")


@rule("par")
def par(dots: Sequence[Given], mfrow: Value | None = None, mfcol: Value | None = None) -> Value:
    """Settings saved by `old <- par(...)` are those of a single panel when `par(old)` restores them."""
    is_restored = [name for name, _ in dots] == [None] and dots[0][1].form == "null"
    plot_options([] if is_restored else dots)
    code = f"par({mfrow})" if mfrow else f"par({mfcol}, by_rows=False)" if mfcol else "par([1, 1])" * is_restored
    return NULL._replace(code=code or "None", invisible=True)


@rule("pdf", "png", "jpeg", "svg")
def to_file(file: Value | None = None, dots: Sequence[Given] = (), filename: Value | None = None) -> Value:
    if (path := file or filename) is None:
        raise UntranslatableError("a graphics device is translated only when it names its file")
    return action(f"open_device({path})")


@rule("dev.off")
def close_file(node: Call) -> Value:
    return action("close_device()")


@rule("dev.new", "graphics.off", "x11", "X11", "windows", "quartz")
def window(node: Call) -> Value:
    """Each plot opens a figure of its own."""
    return action()
