"""Probability distributions and sampling."""

from math import inf

from pyuima.port.calls.loops import for_each
from pyuima.port.calls.notes import DRAWS
from pyuima.port.calls.operators import elementwise, is_paired
from pyuima.port.calls.results import TEST
from pyuima.port.kinds import NAN, UntranslatableError
from pyuima.port.matching import Given, matched, rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import FALSE, TRUE, Value, gaps, keywords, scalar, vector
from pyuima.rlang.tree import Function, Name, Node, String

#: R's distributions in scipy: each of R's parameters with its default, and scipy's arguments in terms of them.
DISTRIBUTIONS = {
    "norm": ({"mean": "0", "sd": "1"}, "norm({mean}, {sd})"),
    "lnorm": ({"meanlog": "0", "sdlog": "1"}, "lognorm({sdlog}, scale=np.exp({meanlog}))"),
    "unif": ({"min": "0", "max": "1"}, "uniform({min}, {max} - {min})"),
    "exp": ({"rate": "1"}, "expon(scale=1 / {rate})"),
    "gamma": ({"shape": "", "rate": "1", "scale": "1"}, "gamma({shape}, scale={scale} / {rate})"),
    "beta": ({"shape1": "", "shape2": ""}, "beta({shape1}, {shape2})"),
    "chisq": ({"df": ""}, "chi2({df})"),
    "t": ({"df": ""}, "t({df})"),
    "cauchy": ({"location": "0", "scale": "1"}, "cauchy({location}, {scale})"),
    "weibull": ({"shape": "", "scale": "1"}, "weibull_min({shape}, scale={scale})"),
    "f": ({"df1": "", "df2": ""}, "f({df1}, {df2})"),
    "pois": ({"lambda": ""}, "poisson({lambda})"),
    "binom": ({"size": "", "prob": ""}, "binom({size}, {prob})"),
}
NONCENTRAL = {"chisq": "ncx2({df}, {ncp})", "t": "nct({df}, {ncp})", "f": "ncf({df1}, {df2}, {ncp})", "beta": ""}
DISCRETE = ("pois", "binom")
#: For each of R's prefixes: the first parameter, the options with their defaults, and scipy's method for each choice.
USES: dict[str, tuple[str, dict[str, Value], dict[tuple[bool, ...], str]]] = {
    "d": ("x", {"log": FALSE}, {(False,): "pdf", (True,): "logpdf"}),
    "q": ("p", {"lower.tail": TRUE}, {(True,): "ppf", (False,): "isf"}),
    "p": (
        "q",
        {"lower.tail": TRUE, "log.p": FALSE},
        {(True, False): "cdf", (False, False): "sf", (True, True): "logcdf", (False, True): "logsf"},
    ),
}


def _by_parameter(function: str, names: list[str], defaults: dict[str, str], dots: list[Given]) -> dict[str, Value]:
    given = dict(zip(matched([name for name, _ in dots], names, function), (value for _, value in dots), strict=True))
    if not given.keys() >= {names[0], *(name for name in defaults if not defaults[name])}:
        raise UntranslatableError(f"{function} is translated only with its usual parameters")
    return given


def distribution(entry: tuple[str, str], dots: list[Given]) -> Value:
    prefix, law = entry
    defaults, template = DISTRIBUTIONS[law]
    point, options, methods = USES[prefix]
    names = [point, *defaults, *["ncp"] * (law in NONCENTRAL), *options]
    given = _by_parameter(f"{prefix}{law}()", names, defaults, dots)
    if "ncp" in given and not (template := NONCENTRAL[law]):
        raise UntranslatableError("the noncentral beta law is not translated")
    method = methods[tuple(given.pop(name, default).truth for name, default in options.items())]
    method = method.replace("pdf", "pmf") if law in DISCRETE else method
    values = [value.numeric.bare for value in given.values()]
    values = values if is_paired(values) else [value.elements for value in values]
    if not is_paired(values):
        raise UntranslatableError(f"the arguments of {prefix}{law}() may need recycling")
    slots = defaults | {name: f"{{{position}}}" for position, name in enumerate(given)}
    code = f"stats.{template.format_map(slots)}.{method}({slots[point]})".replace("norm(0, 1)", "norm")
    return elementwise(code, "", values, dtype="double", missing=gaps(values) or NAN)


rules(distribution, {prefix + law: (prefix, law) for prefix in USES for law in DISTRIBUTIONS})


def draws(law: str, scope: Scope, dots: list[Given]) -> Value:
    defaults, template = DISTRIBUTIONS[law]
    given = _by_parameter(f"r{law}()", ["n", *defaults], defaults, dots)
    count, values = given.pop("n").whole, {name: f"{value.numeric.elements}" for name, value in given.items()}
    scope.note(DRAWS.format(f"r{law}"))
    code = scope.program.once(f"stats.{template.format_map(defaults | values)}.rvs({count}, random_state=generator())")
    dtype = "integer" if law in DISCRETE else "double"
    low = -inf if law in ("t", "cauchy") else 0
    return scalar(f"{code}[0]", dtype, low=low) if count.known == 1 else vector(code, dtype, count.known, low=low)


rules(draws, {f"r{law}": law for law in DISTRIBUTIONS.keys() - {"norm", "unif", "exp"}})


@rule("sample", "sample.int")
def sample(scope: Scope, x: Value, size: Value | None = None, replace: Value | None = None) -> Value:
    code = scope.program.once(f"sample({x.elements}{keywords(size=size and size.single, replace=replace)})")
    return vector(code, x.dtype, size and size.known, low=min(x.low, 1), high=x.high, missing=x.missing)


@rule("ks.test")
def kolmogorov_smirnov(scope: Scope, x: Value, y: Node, dots: list[Given]) -> Value:
    known = scope.lookup(y.text) if isinstance(y, Name) else None
    if isinstance(y, String | Function) or (isinstance(y, Name) and (not known or known.form == "function")):
        variable, heights = for_each(scope, y, vector(""), dots)
        return TEST.but(f"ks_test({x.flat}, lambda {variable}: {heights})")
    if dots:
        raise UntranslatableError("ks.test() of two samples is translated without options")
    return TEST.but(f"ks_test({x.flat}, {scope.value(y).flat})")
