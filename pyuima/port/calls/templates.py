"""The calls whose translation is one piece of Python with the arguments filled in."""

from __future__ import annotations

from pyuima.port.matching import Given, matched, rules
from pyuima.port.values import NA, NAN, UntranslatableError, Value, action, gaps, partly, scalar, vector

NUMBER, TRUTH, TEXT = scalar("", missing=NAN), scalar("", "logical", low=0, high=1), scalar("", "text")
TEST = partly("", "statistic", "p.value")

#: R's name and the parameters that are translated; the code, which may ask for any property of a `Value`; the result.
TEMPLATES = {
    "det x": ("np.linalg.det({x.numeric.bare})", NUMBER),
    "IQR x": ("stats.iqr({x.numeric.flat})", NUMBER),
    "mad x": ("1.4826 * stats.median_abs_deviation({x.numeric.flat})", NUMBER),
    "weighted.mean x w": ("np.average({x.numeric.flat}, weights={w.numeric.flat})", NUMBER),
    "anyNA x": ("pd.isna({x.flat}).any()", TRUTH),
    "shapiro.test x": ("as_test(stats.shapiro({x.flat}, nan_policy='omit'))", TEST),
    "t.test x": ("as_test(stats.ttest_1samp({x.flat}, 0, nan_policy='omit'))", TEST),
    "toupper x": ("{x.single}.upper()", TEXT),
    "tolower x": ("{x.single}.lower()", TEXT),
    "Sys.time": ("pd.Timestamp.now()", scalar("", "number")),
    "proc.time": ("pd.Series(dict(elapsed=perf_counter()))", vector("", labels="names")),
    "setwd dir": ("chdir({dir})", action()),
    "writeLines text": ("print(*{text.flat}, sep='\\n')", action()),
    "density x": ("density({x.flat})", Value(form="density")),
    "rainbow n": ("rainbow({n.whole})", vector("", "text")),
}


def filled(signature: str, dots: list[Given]) -> Value:
    name, *parameters = signature.split()
    template, result = TEMPLATES[signature]
    targets = matched([key for key, _ in dots], parameters, f"{name}()")
    if len(targets) < len(parameters):
        raise UntranslatableError(f"{name}() needs {' and '.join(parameters)}")
    given = dict(zip(targets, (value for _, value in dots), strict=True))
    missing = NA if result.missing and gaps(given.values()) == NA else result.missing
    return result._replace(code=template.format_map(given), missing=missing)


rules(filled, {signature.split()[0]: signature for signature in TEMPLATES})
