"""R's base graphics in matplotlib. The data, limits, labels, colours and dashes are kept; other styling is dropped."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyuima.port.base.graphics import DASHES, colour
from pyuima.port.calls.indexing import ALL, item, selected
from pyuima.port.matching import Given, Translated, rule, rules, substituted
from pyuima.port.values import (
    FALSE,
    NULL,
    ONE,
    OPAQUE,
    TIMED,
    TRUE,
    UntranslatableError,
    Value,
    action,
    commas,
    integer,
    keywords,
    scalar,
    text,
    vector,
)
from pyuima.rlang.tree import Call, Name, Node, call

if TYPE_CHECKING:
    from pyuima.port.scope import Scope

LABELS = {"main": "title", "xlab": "xlabel", "ylab": "ylabel", "xlim": "xlim", "ylim": "ylim"}
STYLES = ("type", "col", "lty", "lwd", "log")
#: Arguments of the plots of yuima's own objects.
OF_RESULTS = ("plot.type", "alpha", "fisher")
#: Arguments that change only how a plot looks.
DROPPED = (
    "adj ann axes bg border bty cex font frame las line mai mar mgp no.readonly oma pch plot.type pos side "
    "sub tck tcl xaxs xaxt yaxs yaxt"
)
TYPES = {"l": "", "p": ", 'o', markersize=3", "s": ", drawstyle='steps-post'", "n": ", ' '"}
TYPES |= dict.fromkeys("bo", ", 'o-'")
COLOURS = ("black", "red", "green", "blue", "gray", "grey", "orange", "purple", "darkgreen", "darkblue", "darkred")
CORNERS = {"top": "upper", "bottom": "lower", "left": "left", "right": "right"}


def _options(dots: Sequence[Given]) -> dict[str, Value]:
    options = {}
    for name, value in dots:
        full = [known for known in (*LABELS, *STYLES) if name and known.startswith(name)]
        if len(full) == 1:
            options[full[0]] = value
        elif not name or not {name, name.partition(".")[0]} & set(DROPPED.split()):
            raise UntranslatableError(f"the plot argument '{name or 'without a name'}' is not translated")
    return options


def _style(options: dict[str, Value], default: str | None = "black") -> str:
    """The keywords for colour, dashes and width. With no default colour, matplotlib gives each line its own."""
    col, lty, lwd = options.get("col", text(default) if default else None), options.get("lty", NULL), options.get("lwd")
    if col and col.known and col.known > 0:
        col = text(colour(col.known))
    elif col and not (col.form == "scalar" and col.words and col.word in COLOURS):
        col = Value(f"colour({col})")
    dash = DASHES.get(lty.known) or next((name for name in DASHES.values() if lty.words == (name,)), None)
    return keywords(color=col, linestyle=dash and text(dash), linewidth=lwd if lwd and lwd.form == "scalar" else None)


def _page(scope: Scope, drawing: list[str], options: dict[str, Value], add: Value = FALSE) -> Value:
    """A new plot, with its labels."""
    opening = [] if add.truth else ["next_panel()" if _has_panels(scope) else "plt.figure()"]
    scales = [f"plt.{axis}scale('log')" for axis in options["log"].word] if "log" in options else []
    labels = [f"plt.{LABELS[name]}({value})" for name, value in options.items() if name in LABELS and value != NULL]
    return action(*opening, *drawing, *scales, *labels)


def _has_panels(scope: Scope) -> bool:
    return bool(scope.program.argument_names & {"mfrow", "mfcol"})


def _line(x: Value, y: Value | None, options: dict[str, Value], default: str) -> str:
    kind = options["type"].word if "type" in options else "l" if x.labels in TIMED and not y else default
    if kind not in (*TYPES, "h"):
        raise UntranslatableError(f"a plot of type '{kind}' is not translated")
    if x.form == "null":
        return ""
    if x.form == "density":
        return f"plt.plot(*{x}{_style(options)})"
    if y:
        points = [x.flat, y.flat]
    elif x.labels in TIMED or x.form in OPAQUE:
        points = [x]
    elif x.form in ("matrix", "table") and x.shape[1] != 1:
        points = [selected(x, [ALL, integer(column)]).flat for column in (1, 2)]
    else:
        points = [Value(f"*numbered({x.flat})")]
    if kind == "h" or (kind == "p" and options.get("col", ONE).form != "scalar"):
        points = [Value(f"{x}.index"), x] if x.labels in TIMED and not y else points
        function = "spikes" if kind == "h" else "scatter"
        return f"{function}({commas(points)}{keywords(col=options.get('col'))})"
    is_several = not y and x.form in ("matrix", *OPAQUE)
    return f"plt.plot({commas(points)}{TYPES[kind]}{_style(options, None if is_several else 'black')})"


@rule("plot", "plot.ts", "ts.plot", "plot.zoo")
def plot(scope: Scope, x: Value, y: Value | None = None, dots: Sequence[Given] = ()) -> Value:
    if x.form != "object":
        options = _options(dots)
        return _page(scope, [_line(x, y, options, "l" if x.form in OPAQUE and not y else "p")], options)
    kept = {name: value for name, value in dots if name in OF_RESULTS}
    kept |= _options([(name, value) for name, value in dots if name not in OF_RESULTS])
    panel = ", ax=next_panel()" * _has_panels(scope)
    return action(f"plot({x}{keywords(**{str(name).replace('.', '_'): value for name, value in kept.items()})}{panel})")


def added(kind: str, x: Value, y: Value | None = None, dots: Sequence[Given] = ()) -> Value:
    return action(_line(x, y, _options(dots), kind))


rules(added, {"lines": "l", "points": "p"})


@rule("matplot")
def matplot(scope: Scope, x: Value, y: Value | None = None, dots: Sequence[Given] = ()) -> Value:
    points = f"{x.bare}, {y.bare}" if y else f"*numbered({x.bare})"
    return _page(scope, [f"plt.plot({points})"], _options(dots))


@rule("hist")
def histogram(
    scope: Scope,
    x: Value,
    breaks: Value | None = None,
    freq: Value | None = None,
    probability: Value = FALSE,
    dots: Sequence[Given] = (),
    nclass: Value | None = None,
    add: Value = FALSE,
) -> Value:
    options = _options(dots)
    bins = breaks or nclass or text("sturges")
    bins = text(bins.word.lower()) if bins.dtype == "text" else bins.whole if bins.form == "scalar" else bins
    density = ", density=True" * (not freq.truth if freq else probability.truth)
    return _page(scope, [f"plt.hist({x.flat}, bins={bins}{density}{_style(options, 'gray')})"], options, add)


@rule("boxplot")
def boxplot(scope: Scope, x: Value, dots: Sequence[Given]) -> Value:
    return _page(scope, [f"plt.boxplot({x.bare})"], _options(dots))


@rule("curve")
def curve(
    scope: Scope,
    expr: Node,
    from_: Value | None = None,
    to: Value | None = None,
    n: Value | None = None,
    add: Value = FALSE,
    dots: Sequence[Given] = (),
) -> Value:
    options = _options(dots)
    ends = (
        f"{from_.single}, {to.single}"
        if from_ and to
        else f"*{options['xlim']}"
        if "xlim" in options
        else "*plt.xlim()"
    )
    body = call(expr.text, Name("x")) if isinstance(expr, Name) and expr.text != "x" else expr
    heights = scope.value(substituted(body, lambda name: Translated(vector("xs")) if name.text == "x" else name))
    drawing = [
        f"xs = np.linspace({ends}, {n.whole if n else 101})",
        f"plt.plot(xs, {heights}{_style(options)})",
    ]
    return _page(scope, drawing, options, add)


@rule("abline")
def straight(
    a: Value | None = None,
    b: Value | None = None,
    h: Value | None = None,
    v: Value | None = None,
    dots: Sequence[Given] = (),
) -> Value:
    style, lines = _style(_options(dots)), []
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
    return _page(scope, [], {"main": main} | _options(dots), add=ONE)


@rule("polygon")
def polygon(x: Value, y: Value, dots: Sequence[Given]) -> Value:
    options = _options(dots)
    return action(f"plt.fill({x.flat}, {y.flat}{_style(options)}{', fill=False' * ('col' not in options)})")


@rule("segments")
def segments(x0: Value, y0: Value, x1: Value, y1: Value, dots: Sequence[Given]) -> Value:
    ends = (f"np.broadcast_arrays({a.elements}, {b.elements})" for a, b in ((x0, x1), (y0, y1)))
    return action(f"plt.plot({', '.join(ends)}{_style(_options(dots))})")


@rule("text")
def label(x: Value, y: Value, labels: Value, dots: Sequence[Given]) -> Value:
    colour_only = {name: value for name, value in _options(dots).items() if name == "col"}
    return action(f"plt.text({x.single}, {y.single}, {labels.single}, ha='center'{_style(colour_only, None)})")


@rule("mtext")
def margin_text(text: Value, dots: Sequence[Given]) -> Value:
    return action(f"plt.title({text.single}, loc='right')")


@rule("rug")
def rug(x: Value, dots: Sequence[Given]) -> Value:
    return action(f"rug({x.flat})")


@rule("barplot")
def bars(scope: Scope, height: Value, dots: Sequence[Given], names_arg: Value | None = None) -> Value:
    if height.form != "vector":
        raise UntranslatableError("barplot() is translated only for a vector")
    options, names = _options(dots), names_arg or (Value(f"{height}.index") if height.labels else None)
    drawing = f"plt.bar(*numbered({height.flat}){keywords(tick_label=names)}{_style(options, 'gray')})"
    return _page(scope, [drawing], options)


@rule("qqnorm")
def normal_quantiles(scope: Scope, y: Value, dots: Sequence[Given]) -> Value:
    return _page(scope, [f"scatter(*stats.probplot({y.flat}, fit=False))"], _options(dots))


@rule("qqline")
def quartile_line(y: Value, dots: Sequence[Given]) -> Value:
    points = f"zip(stats.norm.ppf([0.25, 0.75]), np.nanquantile({y.flat}, [0.25, 0.75]))"
    return action(f"plt.axline(*{points}{_style(_options(dots))})")


@rule("acf")
def correlogram(
    scope: Scope, x: Value, lag_max: Value | None = None, *, plot: Value = TRUE, dots: Sequence[Given] = ()
) -> Value:
    if x.form != "vector":
        raise UntranslatableError("acf() is translated for one series: apply as.numeric() first")
    values = f"acf({x.flat}{keywords(lag_max=lag_max)})"
    if plot.truth:
        return _page(scope, [f"correlogram({x.flat}{keywords(lag_max=lag_max)})"], _options(dots))
    return Value(f"dict(acf={values})", "record", fields={"acf": vector("")}, partial=True)


@rule("rainbow")
def hues(n: Value) -> Value:
    return vector(f"rainbow({n.whole})", "text", n.known)


@rule("rgb")
def mixed(red: Value, green: Value, blue: Value, alpha: Value = ONE) -> Value:
    return scalar(f"rgb({commas(part.single for part in (red, green, blue, alpha))})", "text")


@rule("grid")
def grid(node: Call) -> Value:
    return action("plt.grid()")


@rule("density")
def density(x: Value) -> Value:
    return Value(f"density({x.flat})", "density")


@rule("par")
def par(dots: Sequence[Given], mfrow: Value | None = None, mfcol: Value | None = None) -> Value:
    """Settings saved by `old <- par(...)` are those of a single panel when `par(old)` restores them."""
    is_restored = [name for name, _ in dots] == [None] and dots[0][1].form == "null"
    _options([] if is_restored else dots)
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
