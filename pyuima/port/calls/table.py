"""R's functions that need no rule of their own: one entry each, with what is known of the result."""
# ruff: noqa: F403, F405

from functools import partial

from pyuima.port import base
from pyuima.port.calls.entries import Helper, helpers, templates
from pyuima.port.calls.results import *
from pyuima.port.kinds import NA, NAN, TIMED, UntranslatableError
from pyuima.port.values import Value, partly, scalar

DRAWINGS = "abline barplot boxplot curve layout matplot polygon qqline qqnorm rug segments title"
STATISTIC = scalar("", missing=NAN)
HISTOGRAM = partly("", **dict.fromkeys(["breaks", "counts", "density", "mids"], VECTOR))._replace(invisible=True)
CORRELOGRAM = partly("", acf=VECTOR, lag=VECTOR)._replace(invisible=True)


def _association(x: Value, given: Arguments) -> Value:
    is_pair = all(given.get(name, x).form in ("vector", "either") for name in "xy")
    return (STATISTIC if is_pair else UNKNOWN)._replace(missing=max(x.missing, given.get("y", x).missing, NAN))


def _end(x: Value, given: Arguments) -> Value:
    count = given["n"].known if "n" in given else 6
    size = len(range(x.shape[0])[:count]) if x.shape and x.shape[0] and count is not None else None
    rows = rows_of(x.untimed, given)
    rows = rows._replace(is_column=x.is_column)
    return rows._replace(shape=(size, *rows.shape[1:])) if rows.shape else rows


def _moment(x: Value, given: Arguments) -> Value:
    if x.labels not in ("zoo", "xts"):
        raise UntranslatableError("start() and end() are translated only for a zoo or an xts series")
    return scalar("", "number")


def _merged(x: Value, given: Arguments) -> Value:
    if given.keys() & {"all.y", "by.x", "by.y", "sort", "suffixes", "retclass"}:
        raise UntranslatableError("of merge(), only all, all.x, by, fill and join are translated")
    merged = MATRIX._replace(labels=x.labels) if x.labels in TIMED else TABLE if x.form == "table" else UNKNOWN
    return merged._replace(missing=NA)


def _optimum(x: Value, given: Arguments) -> Value:
    return partly("", "value", "convergence", par=alike(x, given)._replace(dtype="double"), hessian=MATRIX)


HELPERS: dict[str, tuple[Helper, Outcome]] = {
    # Vectors and lists
    "sort": (base.sort, elements_of),
    "order": (base.order, POSITIONS),
    "unique": (base.unique, lambda x, given: rows_of(x.flat if x.form == "vector" else x, given)),
    "na.omit": (base.na_omit, lambda x, given: rows_of(x, given)._replace(missing=0)),
    "isTRUE": (base.is_true, TRUTH),
    "pretty": (base.pretty, VECTOR),
    "apply": (base.apply, by_margin),
    "tapply": (base.tapply, lambda x, given: NAMED if given["FUN"].form == "scalar" else UNKNOWN),
    "sweep": (base.sweep, doubles),
    "outer %o%": (base.outer, lambda x, given: UNKNOWN if "matrix" in (x.form, given["Y"].form) else MATRIX),
    "Reduce": (base.fold, UNKNOWN),
    "lengths": (base.lengths_of, POSITIONS._replace(low=0)),
    # Statistics
    "cov": (base.covariance, _association),
    "cor": (partial(base.covariance, scaled=True), _association),
    "table": (base.table, NAMED),
    ".mixed": (base.mixed_increments, MATRIX),
    "density": (base.density, UNKNOWN),
    "acf": (base.autocorrelation, CORRELOGRAM),
    "pacf": (partial(base.autocorrelation, type="partial"), CORRELOGRAM),
    "t.test": (base.t_test, partly("", "statistic", "p.value", "parameter", **{"conf.int": VECTOR})),
    "optim": (base.optim, _optimum),
    "optimize optimise": (base.optimise, partly("", "minimum", "maximum", "objective")),
    "uniroot": (base.uniroot, partly("", "root")),
    "integrate": (base.integral, partly("", "value", "abs.error")),
    # Data frames
    "data.frame": (base.data_frame, columns_of),
    "as.data.frame": (base.as_data_frame, lambda x, given: x if x.form == "table" else TABLE),
    "expand.grid": (base.expand_grid, columns_of),
    "merge merge.zoo merge.xts": (base.merge, _merged),
    "read.table": (partial(base.read_table, comment_char="#"), TABLE),
    "read.csv": (partial(base.read_table, header=True, sep=","), TABLE),
    "read.csv2": (partial(base.read_table, header=True, sep=";", dec=","), TABLE),
    "read.delim": (partial(base.read_table, header=True, sep="\t"), TABLE),
    "write.csv": (base.write_table, ACTION),
    # Dates and series
    "as.Date": (base.as_date, each("date")),
    "zoo as.zoo": (base.zoo, series("zoo")),
    "xts as.xts": (base.xts, series("xts")),
    "ts": (base.ts, series("ts")),
    "read.zoo": (base.read_zoo, UNKNOWN),
    "read.csv.zoo": (partial(base.read_zoo, header=True, sep=","), UNKNOWN),
    "time index": (base.times_of, lambda x, given: VECTOR._replace(dtype="date" if x.labels == "xts" else "number")),
    "deltat": (base.deltat, NUMBER),
    "window": (base.window, rows_of),
    "lag": (base.lagged, retimed),
    "rollapply": (base.rollapply, averages),
    "rollapplyr": (partial(base.rollapply, align="right"), averages),
    # Text
    "format": (base.formatted, each("text")),
    "message warning": (base.message, ACTION),
    "strwrap": (base.strwrap, TEXTS),
    # Plots
    **{name: (getattr(base, name), ACTION) for name in DRAWINGS.split()},
    "lines": (base.lines, ACTION),
    "points": (partial(base.lines, type="p"), ACTION),
    "matlines": (partial(base.matplot, add=True, type="l"), ACTION),
    "text": (base.write_at, ACTION),
    "mtext": (base.title, ACTION),
    "hist": (base.hist, HISTOGRAM),
    "par": (base.par, UNKNOWN._replace(invisible=True)),
    "pdf png jpeg svg": (base.open_device, ACTION),
    "rgb": (base.rgb, TEXT),
    "rainbow": (base.rainbow, TEXTS),
    ".ramp": (base.colour_ramp, TEXTS),
}

TEMPLATES: dict[str, tuple[str, Outcome]] = {
    # Vectors
    "setNames|names<- object nm": ("set_names({object.array}, {nm})", with_names),
    "rownames<- x value": ("set_names({x.array}, {value}, axis=0)", with_names),
    "colnames<- x value": ("set_names({x.array}, {value}, axis=1)", with_names),
    "rownames x": ("axis_names({x.array}, 0, {x.form!r})", NAMES),
    "colnames x": ("axis_names({x.array}, 1)", NAMES),
    "unname|coredata x": ("{x.bare}", lambda x, given: x.bare),
    **{f"{name} x n=6": (name + "({x.untimed}, {n.single})", _end) for name in ("head", "tail")},
    "match x table": ("matches({x.flat}, {table.flat})", VECTOR._replace(dtype="number", low=1, missing=NAN)),
    "anyNA x": ("pd.isna({x.flat}).any()", TRUTH),
    "duplicated x": ("pd.Series({x.flat}).duplicated().to_numpy()", TRUTHS),
    "rank x": ("pd.Series({x.flat}).rank(na_option='bottom').to_numpy()", VECTOR),
    "diffinv x": (
        "np.insert(np.cumsum({x.numeric.bare}, axis=0), 0, 0, axis=0)",
        lambda x, given: rows_of(x.bare, given),
    ),
    "complete.cases x": ("pd.DataFrame({x.matrix}).notna().all(axis='columns').to_numpy()", TRUTHS),
    "fft z": ("np.fft.fft({z.flat})", VECTOR._replace(dtype="complex")),
    "mvfft z": ("np.fft.fft({z.matrix}, axis=0)", MATRIX._replace(dtype="complex")),
    "round x digits=0": ("rounded({x.numeric}, {digits.single})", doubles),
    "signif x digits=6": ("rounded({x.numeric}, {digits.single}, significant=True)", doubles),
    "besselK x nu expon.scaled=FALSE": (
        "(special.kve if {expon_scaled} else special.kv)({nu.single}, {x.numeric})",
        doubles,
    ),
    "trigamma x": ("special.polygamma(1, {x.numeric.bare})[()]", lambda x, given: doubles(x.bare, given)),
    "numeric|double|integer length=0": ("np.zeros({length.whole})", partial(filled, "double")),
    "logical length=0": ("np.zeros({length.whole}, dtype=bool)", partial(filled, "logical")),
    "character length=0": ("np.full({length.whole}, '')", partial(filled, "text")),
    "rev x": ("taken({x.array}, slice(None, None, -1))", elements_of),
    "as.list x": ("combine([], {x.array})", as_list),
    "which.min x": ("np.nanargmin({x.flat.numeric}) + 1", scalar("", "integer", low=1)),
    "which.max x": ("np.nanargmax({x.flat.numeric}) + 1", scalar("", "integer", low=1)),
    "prop.table|proportions x": ("{x} / np.sum({x.flat})", doubles),
    # Matrices
    "crossprod x y=NULL": ("crossprod({x.matrix.numeric}, {y.array})", MATRIX),
    "tcrossprod x y=NULL": ("crossprod({x.matrix.numeric}.T, {y.array}, turned=True)", MATRIX),
    "norm x type='O'": (
        "np.linalg.norm({x.matrix}, {{'O': 1, '1': 1, '2': 2, 'I': np.inf, 'F': 'fro'}}[{type}])",
        NUMBER,
    ),
    "as.matrix x": ("{x.matrix}", lambda x, given: x.matrix),
    "det x": ("np.linalg.det({x.matrix.numeric})", STATISTIC),
    "chol x": ("np.linalg.cholesky({x.matrix.numeric}, upper=True)", MATRIX),
    "expm x": ("linalg.expm({x.matrix.bare})", MATRIX),
    "backsolve r x transpose=FALSE": ("linalg.solve_triangular({r.matrix.bare}, {x.bare}, int({transpose}))", UNKNOWN),
    "qr.solve a b": ("linalg.lstsq({a.matrix.bare}, {b.bare})[0]", UNKNOWN),
    "lm.wfit x y w": (
        "dict(coefficients=linalg.lstsq(np.sqrt({w.matrix.bare}) * {x.matrix.bare}, np.sqrt({w.flat}) * {y.flat})[0])",
        partly("", coefficients=VECTOR),
    ),
    "toeplitz x": ("linalg.toeplitz({x.flat})", MATRIX),
    "kronecker|%x% X Y": ("np.kron({X.matrix.bare}, {Y.matrix.bare})", MATRIX),
    "diag<- x value": ("put({x.array}, {value.array}, np.eye(*np.shape({x}), dtype=bool))", alike),
    "eigen x only.values=TRUE": (
        "dict(values=eigenvalues({x.matrix.numeric}))",
        partly("", values=VECTOR._replace(dtype="number")),
    ),
    "scale x": ("scale({x.matrix.numeric})", lambda x, given: doubles(x.matrix, given)),
    # Statistics
    "IQR x": ("stats.iqr({x.numeric.flat})", STATISTIC),
    "mad x": ("1.4826 * stats.median_abs_deviation({x.numeric.flat})", STATISTIC),
    "weighted.mean x w": ("np.average({x.numeric.flat}, weights={w.numeric.flat})", STATISTIC),
    "shapiro.test x": ("as_test(stats.shapiro(present({x.flat})))", TEST),
    "Box.test x lag=1 type='B' fitdf=0": ("box_test({x.flat}, {lag.whole}, {type}[0] == 'L', {fitdf})", TEST),
    # Series
    "time<-|index<- x value": ("{x}.set_axis(as_times({value.flat}))", retimed),
    "start x": ("times_of({x})[0]", _moment),
    "end x": ("times_of({x})[-1]", _moment),
    "frequency x": ("1 / deltat({x})", NUMBER),
    "na.locf object": ("by_rows(lambda rows: rows.ffill().dropna(how='all'), {object.array})", rows_of),
    "rollmean x k fill=NULL align='center'": ("rollapply({x.array}, {k}, np.mean, {align}, fill={fill})", averages),
    "Cl x": ("{x}.filter(like='Close')", alike),
    "Ad x": ("{x}.filter(like='Adjusted')", alike),
    # Text and files
    "toupper x": ("each_text(str.upper, {x.array})", each("text")),
    "tolower x": ("each_text(str.lower, {x.array})", each("text")),
    "trimws x": ("each_text(str.strip, {x.array})", each("text")),
    "nchar x": ("each_text(len, {x.array})", each("integer")),
    "writeLines text": ("print(*{text.flat}, sep='\\n')", ACTION),
    "class|slotNames x": ("print(type({x}).__name__)", ACTION),
    "as.character x": ("as_character({x.array})", each("text")),
    "conditionMessage c": ("{c}['message']", TEXT),
    "globalenv|environment|parent.frame": ("None", OBJECT),
    "setwd dir": ("chdir({dir})", ACTION),
    "Sys.time": ("pd.Timestamp.now()", scalar("", "number")),
    "Sys.Date": ("np.datetime64('today')", scalar("", "date")),
    "proc.time": ("pd.Series(dict(elapsed=perf_counter()))", NAMED),
    "dev.off": ("close_device()", ACTION),
}
helpers(HELPERS)
templates(TEMPLATES)
