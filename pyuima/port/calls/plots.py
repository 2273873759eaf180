"""R's base graphics in matplotlib. The data, limits, labels, colours and dashes are kept; other styling is dropped."""

from collections.abc import Sequence

from pyuima.port.base.graphics import DASHES, colour
from pyuima.port.calls.indexing import ALL, selected
from pyuima.port.matching import Given, Translated, rule, rules, substituted
from pyuima.port.scope import Scope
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
    partly,
    text,
    vector,
)
from pyuima.rlang.tree import Name, Node, call

LABELS = {"main": "title", "xlab": "xlabel", "ylab": "ylabel", "xlim": "xlim", "ylim": "ylim"}
STYLES = ("type", "col", "lty", "lwd", "log")
#: Arguments of the plots of yuima's own objects.
OF_RESULTS = ("plot.type", "alpha", "fisher")
#: Arguments that change only how a plot looks.
DROPPED = (
    "adj ann asp axes bg border bty cex font frame las line mai mar mgp no.readonly oma pch plot.type pos side "
    "sub tck tcl xaxs xaxt yaxs yaxt"
)
TYPES = {"l": "", "p": ", 'o', markersize=3", "s": ", drawstyle='steps-post'", "n": ", ' '"}
TYPES |= dict.fromkeys("bo", ", 'o-'")
COLOURS = ("black", "red", "green", "blue", "gray", "grey", "orange", "purple", "darkgreen", "darkblue", "darkred")


def plot_options(dots: Sequence[Given]) -> dict[str, Value]:
    options = {}
    for name, value in dots:
        full = [known for known in (*LABELS, *STYLES) if name and known.startswith(name)]
        if len(full) == 1:
            options[full[0]] = value
        elif not name or not {name, name.partition(".")[0]} & set(DROPPED.split()):
            raise UntranslatableError(f"the plot argument '{name or 'without a name'}' is not translated")
    return options


def style_of(options: dict[str, Value], default: str | None = "black") -> str:
    """The keywords for colour, dashes and width. With no default colour, matplotlib gives each line its own."""
    col, lty, lwd = options.get("col", text(default) if default else None), options.get("lty", NULL), options.get("lwd")
    if col and col.known and col.known > 0:
        col = text(colour(col.known))
    elif col and not (col.form == "scalar" and col.words and col.word in COLOURS):
        col = Value(f"colour({col})")
    dash = DASHES.get(lty.known) or next((name for name in DASHES.values() if lty.words == (name,)), None)
    return keywords(color=col, linestyle=dash and text(dash), linewidth=lwd if lwd and lwd.form == "scalar" else None)


def new_plot(scope: Scope, drawing: list[str], options: dict[str, Value], add: Value = FALSE) -> Value:
    """A new plot, with its labels."""
    opening = [] if add.truth else ["next_panel()" if _has_panels(scope) else "plt.figure()"]
    scales = [f"plt.{axis}scale('log')" for axis in options["log"].word] if "log" in options else []
    labels = [f"plt.{LABELS[name]}({value})" for name, value in options.items() if name in LABELS and value != NULL]
    return action(*opening, *drawing, *scales, *labels)


def _has_panels(scope: Scope) -> bool:
    return bool(scope.program.argument_names & {"mfrow", "mfcol"}) or "layout" in scope.program.mentioned


def _line(x: Value, y: Value | None, options: dict[str, Value], default: str) -> str:
    kind = options["type"].word if "type" in options else "l" if x.labels in TIMED and not y else default
    if kind not in (*TYPES, "h"):
        raise UntranslatableError(f"a plot of type '{kind}' is not translated")
    if x.form == "null":
        return ""
    if x.form == "density":
        return f"plt.plot(*{x}{style_of(options)})"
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
    return f"plt.plot({commas(points)}{TYPES[kind]}{style_of(options, None if is_several else 'black')})"


@rule("plot", "plot.ts", "ts.plot", "plot.zoo")
def plot(scope: Scope, x: Value, y: Value | None = None, dots: Sequence[Given] = ()) -> Value:
    if x.form != "object":
        options = plot_options(dots)
        return new_plot(scope, [_line(x, y, options, "l" if x.form in OPAQUE and not y else "p")], options)
    kept = {name: value for name, value in dots if name in OF_RESULTS}
    kept |= plot_options([(name, value) for name, value in dots if name not in OF_RESULTS])
    # Other results, and several series, may need several panels, and so get a figure of their own.
    is_one_series = x.shape == (1,) or (x.item is not None and x.item.form == "vector")
    panel = ", ax=next_panel()" * (_has_panels(scope) and is_one_series)
    return action(f"plot({x}{keywords(**{str(name).replace('.', '_'): value for name, value in kept.items()})}{panel})")


def added(kind: str, x: Value, y: Value | None = None, dots: Sequence[Given] = ()) -> Value:
    return action(_line(x, y, plot_options(dots), kind))


rules(added, {"lines": "l", "points": "p"})


@rule("matplot")
def matplot(scope: Scope, x: Value, y: Value | None = None, dots: Sequence[Given] = ()) -> Value:
    points = f"{x.bare}, {y.bare}" if y else f"*numbered({x.bare})"
    return new_plot(scope, [f"plt.plot({points})"], plot_options(dots))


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
    options = plot_options(dots)
    bins = breaks or nclass or text("sturges")
    bins = text(bins.word.lower()) if bins.dtype == "text" else bins.whole if bins.form == "scalar" else bins
    density = ", density=True" * (not freq.truth if freq else probability.truth)
    return new_plot(scope, [f"plt.hist({x.flat}, bins={bins}{density}{style_of(options, 'gray')})"], options, add)


@rule("boxplot")
def boxplot(scope: Scope, x: Value, dots: Sequence[Given]) -> Value:
    return new_plot(scope, [f"plt.boxplot({x.bare})"], plot_options(dots))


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
    options = plot_options(dots)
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
        f"plt.plot(xs, {heights}{style_of(options)})",
    ]
    return new_plot(scope, drawing, options, add)


@rule("barplot")
def bars(scope: Scope, height: Value, dots: Sequence[Given], names_arg: Value | None = None) -> Value:
    if height.form != "vector":
        raise UntranslatableError("barplot() is translated only for a vector")
    options, names = plot_options(dots), names_arg or (Value(f"{height}.index") if height.labels else None)
    drawing = f"plt.bar(*numbered({height.flat}){keywords(tick_label=names)}{style_of(options, 'gray')})"
    return new_plot(scope, [drawing], options)


@rule("qqnorm")
def normal_quantiles(scope: Scope, y: Value, dots: Sequence[Given]) -> Value:
    return new_plot(scope, [f"scatter(*stats.probplot({y.flat}, fit=False))"], plot_options(dots))


@rule("acf")
def correlogram(
    scope: Scope, x: Value, lag_max: Value | None = None, *, plot: Value = TRUE, dots: Sequence[Given] = ()
) -> Value:
    if x.form != "vector":
        raise UntranslatableError("acf() is translated for one series: apply as.numeric() first")
    arguments = f"{x.flat}{keywords(lag_max=lag_max)}"
    if plot.truth:
        return new_plot(scope, [f"correlogram({arguments})"], plot_options(dots))
    return partly(f"dict(acf=acf({arguments}))", acf=vector("").facts)
