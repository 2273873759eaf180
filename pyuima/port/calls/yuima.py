"""yuima's own functions, which keep their names and arguments, and the slots of their results."""

from __future__ import annotations

import importlib
import inspect
from typing import TYPE_CHECKING

from pyuima.codegen.formula import names_in
from pyuima.errors import InputError
from pyuima.port import functions
from pyuima.port.matching import DOTS, Given, evaluated, rules
from pyuima.port.names import is_plain
from pyuima.port.values import ZERO, UntranslatableError, Value, action, counted, mapping, matrix, scalar, vector
from pyuima.rlang.arguments import argument_names, full_name, python_name
from pyuima.rlang.parser import parse_expression
from pyuima.rlang.tree import Call, callee, walk

if TYPE_CHECKING:
    from pyuima.port.scope import Scope

OBJECT, UNKNOWN, NUMBER, NUMBERS = Value(form="object"), Value(), scalar(""), Value(form="either", dtype="number")
VECTOR, MATRIX = vector("", fresh=False), matrix("", fresh=False)
NAMED, ZOO, LABELLED = VECTOR._replace(labels="names"), VECTOR._replace(labels="zoo"), MATRIX._replace(labels="names")
WORDS = vector("", "text", listed=True, fresh=False)


def _list_of(item: Value) -> Value:
    return Value(form="list", shape=(None,), item=item)


def _by_name(*groups: tuple[Value, str]) -> dict[str, Value]:
    return {name: value for value, names in groups for name in names.split()}


#: What each function returns.
RESULTS = _by_name(
    (OBJECT, "setModel setPoisson setSampling setData setYuima setLaw simulate subsampling noisy.sampling"),
    (
        OBJECT,
        "poisson.random.sampling qmle qmleL qmleR qmleLevy qmleDegenerate adaBayes lseBayes lasso poest IC CPoint",
    ),
    (OBJECT, "phi.test limiting.gamma JBtest snr qgv mmfrac cce cce.factor hyavar lmm mllag llag.test llag wllag"),
    (OBJECT, "profile toLatex"),
    (_list_of(OBJECT), "bns.test minrv.test medrv.test lm.jumptest pz.test"),
    (_list_of(ZOO), "get.zoo.data"),
    (_list_of(NAMED), "fitCIR"),
    (NAMED, "coef lse"),
    (LABELLED, "vcov confint"),
    (NUMBER, "quasilogl logLik AIC BIC"),
    (NUMBERS, "dIG dNIG dbgamma dvgamma dGIG dGH dconst dens cdf quant"),
    (vector(""), "runif rnorm rexp rIG rGIG rbgamma rstable rpts rconst"),
    (UNKNOWN, "rNIG rvgamma rGH rnts rand char mpv minrv medrv simCIR simBmllag simBmllag.coef"),
    (action(), "set.seed"),
)
#: What each slot or list item holds. The others differ in kind from R's, or are not there.
SLOTS = _by_name(
    (OBJECT, "model data sampling parameter weight selected list initial_estimator Incr.Lev"),
    (WORDS, "all common jump measure xinit state.variable solve.variable"),
    (scalar("", "text"), "time.variable jump.variable measure.type"),
    (counted(""), "equation.number noise.number df"),
    (NUMBER, "hurst min m2logL tau div stat pvalue statistic p.value"),
    (NUMBERS, "Initial Terminal n delta"),
    (scalar("", "logical"), "regular"),
    (_list_of(VECTOR), "grid"),
    (_list_of(ZOO), "zoo.data ccor avar obj.fun"),
    (_list_of(Value(form="table", shape=(None, None))), "mlagcce"),
    (NAMED, "fullcoef coefficients mle sd.mle lasso sd.lasso OGQMLE JRGQMLE"),
    (UNKNOWN, "coef vcov drift diffusion scale BIC QBIC AIC gamma1 gamma2 vec selected_coef snr original.data"),
    (UNKNOWN, "covmat cormat avar.cov avar.cor pc sigma.z covmat.y premat.y lagcce LLR p.values max.cov max.corr"),
    (UNKNOWN, "lagtheta obj.values theta.hry cor.hry"),
)
#: The variable that R binds for each data set, and what it holds.
DATA_SETS = {
    "LogSPX": ("Data", Value(form="record", fields={"allObs": VECTOR, "obsinday": NUMBER, "logdayprice": VECTOR})),
    "MWK151": ("MWK151", ZOO),
}
DRAWING = ("simulate", "adaBayes", "lseBayes", "noisy.sampling", "poisson.random.sampling", "llag.test", "set.seed")
MODELS = ("setModel", "setPoisson")
COEFFICIENTS = ("drift", "diffusion", "jump_coeff", "xinit", "intensity")
SIMULATE = ("object", "nsim", "seed", "xinit", "true_parameter", "space_discretized", "increment_W", "increment_L")
SIMULATE_MORE = ("method", "hurst", "methodfGn", "sampling", "subsampling", "Initial", "Terminal", "n", "delta", "grid")


def slot(x: Value, name: str) -> Value:
    if name not in SLOTS:
        raise UntranslatableError(f"the slot '{name}' is not in pyuima, or differs from R's")
    code = f"{x}.{python_name(name)}"
    if name in ("drift", "diffusion") and x.code.endswith(".parameter"):
        return WORDS._replace(code=code)
    if name == "original.data" and x.form == "object" and x.item:
        return x.item.but(code, fresh=False)
    if SLOTS[name] is OBJECT and x.form == "object":
        return x._replace(code=code, invisible=False)
    return SLOTS[name]._replace(code=code)


def _arguments(name: str, given: list[Given]) -> dict[str, Value]:
    """The arguments by their full Python names; those given by position, by their numbers."""
    function = getattr(importlib.import_module("pyuima"), python_name(name), None)
    own = [*SIMULATE, *SIMULATE_MORE] if name == "simulate" else argument_names(function) if function else []
    is_open = not function or "**" in str(inspect.signature(function))
    exact = [python_name(key) for key, _ in given if key]
    arguments = {}
    for position, (key, value) in enumerate(given):
        try:
            full = full_name(key, own, [], exact, name) if key else str(position)
        except InputError as error:
            if not is_open:
                raise UntranslatableError(str(error).rstrip(".")) from error
            full = python_name(str(key))
        if full in arguments or not (is_plain(full) or not key):
            raise UntranslatableError(f"the argument '{key}' of {name}() is repeated or cannot be spelt")
        arguments[full] = value
    # R fills the remaining parameters in order; Python can do so only before the first argument with a name.
    free = iter(parameter for parameter in own if parameter not in arguments and parameter not in ("args", "keywords"))
    named = {key: next(free, None) if key.isdigit() and value is not DOTS else key for key, value in arguments.items()}
    return {
        key
        if (
            key.isdigit()
            and (value is DOTS or own[int(key) :][:1] == [named[key]] or not named[key])
            and all(map(str.isdigit, list(arguments)[: int(key)]))
        )
        or value is DOTS
        else str(named[key]): value
        for key, value in arguments.items()
    }


def same_call(name: str, scope: Scope, node: Call) -> Value:
    arguments = _arguments(name, evaluated(scope, node.arguments))
    for value in arguments.values():
        functions.assume_called(value)
    result = RESULTS[name]
    if name in MODELS:
        result = _model(scope, arguments)
    elif name == "simulate":
        result = _simulation(scope, arguments)
    elif name in ("setYuima", "setData", "subsampling"):
        result = _container(name, list(arguments.values()))
    elif result.form == "vector" and result.fresh and arguments:
        count = next(iter(arguments.items()))
        result = result._replace(shape=(count[1].count if count[0] in ("0", "n", "x") else None,))
    parts = [value.code if key.isdigit() else f"{key}={value}" for key, value in arguments.items()]
    code = f"{python_name(name)}({', '.join(parts)})"
    is_random = name in DRAWING or name.startswith(("r", "sim"))
    return result._replace(code=scope.program.once(code) if is_random else code)


def _model(scope: Scope, arguments: dict[str, Value]) -> Value:
    """Note the model's parameters and equations, and pass the script's functions that its strings call."""
    coefficients = {key: value for key, value in arguments.items() if key in (*COEFFICIENTS, "0", "1")}
    strings = [word for value in coefficients.values() for word in value.words or () if word.strip()]
    try:
        trees = [parse_expression(string) for string in strings]
    except InputError as error:
        raise UntranslatableError(f"a coefficient cannot be read: {str(error).splitlines()[0].rstrip(':')}") from error
    called = {name for tree in trees for part in walk(tree) if (name := callee(part))}
    if called & {"[", "[[", "$"}:
        raise UntranslatableError("a coefficient indexes a variable: give each element a parameter name")
    own = {name: found for name in sorted(called) if (found := scope.lookup(name)) and found.form == "function"}
    for function in own.values():
        functions.assume_called(function, NUMBER)
    if own:
        arguments["functions"] = Value(mapping({name: Value(scope.program.names[name]) for name in own}))
    drift = coefficients.get("drift") or coefficients.get("0")
    equations = (drift.shape[0] if drift.shape else drift.size) if drift else None
    variables = [value for key, value in arguments.items() if key.endswith("_variable")]
    given = {word for value in variables for word in value.words or ()}
    states = (
        set()
        if {"state_variable", "solve_variable"} & arguments.keys()
        else {"x", *(f"x{k + 1}" for k in range(equations or 0))}
    )
    others = given | states | (set() if "time_variable" in arguments else {"t"})
    parameters = tuple(dict.fromkeys(name for tree in trees for name in names_in(tree) if name not in others))
    is_known = all(value.words or value.dtype != "text" for value in [*coefficients.values(), *variables])
    return OBJECT._replace(words=parameters if is_known else None, shape=(equations,))


def _container(name: str, values: list[Value]) -> Value:
    if name == "setData":
        source = values[0] if values else UNKNOWN
        return OBJECT._replace(item=source.facts if source.form in ("vector", "matrix") and not source.listed else None)
    model = next((value for value in values if value.form == "object" and value.shape), OBJECT)
    data = next((value for value in values if value.form == "object" and value.item and not value.shape), OBJECT)
    return model.facts._replace(item=data.item if name == "setYuima" else None)


def _simulation(scope: Scope, arguments: dict[str, Value]) -> Value:
    """Pass the parameters that R would take from the workspace, or set to zero if it were given none at all."""
    model = arguments.get("0") or arguments.get("object") or OBJECT
    given = arguments.get("true_parameter")
    if model.words and given is None and "nsim" not in arguments and DOTS not in arguments.values():
        arguments["true_parameter"] = Value(mapping(dict.fromkeys(model.words, ZERO)))
    elif model.words and given and given.fields is not None:
        absent = [name for name in model.words if name not in given.fields and scope.lookup(name)]
        if any(scope.definition and name in scope.variables for name in absent):
            raise UntranslatableError("R takes a parameter from the workspace, where a local variable hides it")
        if absent:
            workspace = mapping({name: Value(scope.program.names[name]) for name in absent})
            arguments["true_parameter"] = Value(f"{given} | {workspace}")
    arguments.pop("nsim", None)
    if model.form != "object" or not model.shape or not model.shape[0]:
        return OBJECT._replace(words=model.words)
    path = VECTOR if model.shape == (1,) else MATRIX._replace(shape=(None, *model.shape))
    return model.facts._replace(item=path._replace(labels="ts"))


rules(same_call, {name: name for name in RESULTS})
