"""yuima's own functions, which keep their names and arguments, and the slots of their results."""

import functools
import importlib
import inspect
from itertools import takewhile

from pyuima.codegen.formula import names_in
from pyuima.errors import InputError
from pyuima.port import functions
from pyuima.port.layout import Line
from pyuima.port.matching import DOTS, Given, evaluated, rules
from pyuima.port.names import is_plain
from pyuima.port.scope import Scope
from pyuima.port.values import NAN, ZERO, UntranslatableError, Value, action, counted, mapping, matrix, scalar, vector
from pyuima.rlang.arguments import argument_names, full_name, python_name
from pyuima.rlang.parser import parse_expression
from pyuima.rlang.tree import Call, Node, callee, operands, walk

OBJECT, UNKNOWN, NUMBER, NUMBERS = Value(form="object"), Value(), scalar(""), Value(form="either", dtype="number")
VECTOR, MATRIX = vector("", fresh=False), matrix("", fresh=False)
NAMED, ZOO, LABELLED = (
    VECTOR._replace(labels="names"),
    VECTOR._replace(labels="zoo"),
    MATRIX._replace(labels="names", missing=NAN),
)
SUMMARY = Value(form="object", dtype="text")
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
    (_list_of(ZOO._replace(long=True)), "get.zoo.data"),
    (NAMED, "coef lse"),
    (LABELLED, "vcov confint"),
    (NUMBER, "quasilogl logLik AIC BIC"),
    (NUMBERS, "dIG dNIG dbgamma dvgamma dGIG dGH dconst dens cdf quant"),
    (vector(""), "runif rnorm rexp rIG rGIG rbgamma rstable rpts rconst"),
    (UNKNOWN, "rNIG rvgamma rGH rnts rand char mpv minrv medrv fitCIR simBmllag simBmllag.coef"),
    (MATRIX._replace(shape=(2, None)), "simCIR"),
    (action(), "set.seed"),
)
#: What each slot or list item holds. The others differ in kind from R's, or are not there.
SLOTS = _by_name(
    (OBJECT, "model data sampling parameter weight selected list initial_estimator final_estimator Incr.Lev"),
    (WORDS, "all common jump measure xinit state.variable solve.variable selected_coef"),
    (scalar("", "text"), "time.variable jump.variable measure.type"),
    (counted(""), "equation.number noise.number df nobs"),
    (NUMBER, "hurst min tau div stat pvalue statistic p.value theta.hry cor.hry"),
    (NUMBERS, "Initial Terminal n delta"),
    (scalar("", "logical"), "regular"),
    (VECTOR, "vec lagtheta obj.values"),
    (ZOO, "ccor.hry"),
    (_list_of(VECTOR), "grid"),
    (_list_of(ZOO), "zoo.data ccor avar obj.fun"),
    (_list_of(Value(form="table", shape=(None, None))), "mlagcce"),
    (NAMED, "coef fullcoef coefficients mle sd.mle lasso sd.lasso OGQMLE JRGQMLE param1 param2 H0 H1 pc"),
    (LABELLED, "vcov gamma1 gamma2 covmat cormat avar.cov avar.cor lagcce LLR p.values max.cov max.corr"),
    (LABELLED, "covmat.x covmat.y covmat.z premat.y premat.z sigma.z beta.hat"),
    (Value(form="table", shape=(None, None)), "mcmc"),
    (UNKNOWN, "Sigma.p drift diffusion scale BIC QBIC AIC snr original.data accept_rate"),
)
SUMMARY_SLOTS = {"coef": LABELLED._replace(shape=(None, 2)), "m2logL": NUMBER}
#: Slots that only a model's `parameter` has in the form that R has.
OF_PARAMETERS = ("diffusion", "measure", "xinit")
#: The variable that R binds for each data set, and what it holds.
DATA_SETS = {
    "LogSPX": ("Data", Value(form="record", fields={"allObs": VECTOR, "obsinday": NUMBER, "logdayprice": VECTOR})),
    "MWK151": ("MWK151", ZOO),
}
DRAWING = (
    "simulate",
    "adaBayes",
    "lseBayes",
    "noisy.sampling",
    "poisson.random.sampling",
    "llag.test",
    "pz.test",
    "set.seed",
)
COEFFICIENTS = ("drift", "diffusion", "jump_coeff", "xinit", "intensity", "scale")
#: The parameters of the generic functions, whose signatures in Python depend on their first argument.
GENERICS = {
    "simulate": "object nsim seed xinit true_parameter space_discretized increment_W increment_L method hurst "
    "methodfGn sampling subsampling Initial Terminal n delta grid",
    "subsampling": "x sampling",
}
#: R's `simulate` takes these and does nothing with them.
IGNORED = ("nsim", "seed")


def slot(scope: Scope, x: Value, name: str) -> Value:
    code, is_parameter = f"{x}.{python_name(name)}", x.fields is not None and x.form == "object"
    if is_parameter and name in ("drift", *OF_PARAMETERS):
        return WORDS._replace(code=code)
    if x.facts == SUMMARY and name in SUMMARY_SLOTS:
        return SUMMARY_SLOTS[name]._replace(code=code)
    if name not in SLOTS or x.facts == SUMMARY or name in OF_PARAMETERS or (name == "drift" and x.shape):
        raise UntranslatableError(f"the slot '{name}' is not in pyuima, or differs from R's")
    if name == "parameter":
        return Value(code, "object", fields={})
    if name == "original.data" and x.form == "object" and x.item:
        return x.item.but(code, fresh=False, is_column=x.item.is_column)
    if name == "original.data" and scope.program.replaces_data:
        raise UntranslatableError(
            "once a series is replaced, original.data is the first path in R only: use get.zoo.data()"
        )
    return (
        x._replace(code=code) if name in ("model", "data") and x.form == "object" else SLOTS[name]._replace(code=code)
    )


@functools.cache
def _parameters(name: str) -> tuple[list[str], bool]:
    """The parameters of one of pyuima's functions, and whether it takes others too."""
    function = getattr(importlib.import_module("pyuima"), python_name(name), None)
    if not inspect.isfunction(function) or function.__module__ == "pyuima.verbs":
        return GENERICS.get(name, "object").split(), True
    return argument_names(function), "**" in str(inspect.signature(function))


def _arguments(name: str, given: list[Given]) -> dict[str, Value]:
    """The arguments by their full Python names."""
    own, takes_others = _parameters(name)
    exact = [python_name(key) for key, _ in given if key]

    def completed(key: str) -> str:
        try:
            return full_name(key, own, [], exact, name)
        except InputError as error:
            if takes_others and is_plain(python_name(key)):
                return python_name(key)
            raise UntranslatableError(str(error).rstrip(".")) from error

    names = ["..." if value is DOTS else key and completed(key) for key, value in given]
    free = (parameter for parameter in own if parameter not in names)
    arguments = {key or next(free, ""): value for key, (_, value) in zip(names, given, strict=True)}
    if "" in arguments or len(arguments) < len(given):
        raise UntranslatableError(f"{name}() is given an argument twice, or too many without names")
    return arguments


def same_call(name: str, scope: Scope, node: Call) -> Value:
    given = evaluated(scope, node.arguments)
    arguments = _arguments(name, given)
    unnamed = [key for key, (written, _) in zip(arguments, given, strict=True) if not written]
    for value in arguments.values():
        _allow_calls(scope, value)
    if name == "coef" and SUMMARY in (value.facts for value in arguments.values()):
        return slot(scope, given[0][1], "coef")
    if name == "coef" and (fields := given[0][1].fields if given else None) and "coefficients" in fields:
        return fields["coefficients"]._replace(code=f"{given[0][1]}['coefficients']")
    result = OUTCOMES[name](scope, arguments) if name in OUTCOMES else RESULTS[name]
    if result.form == "vector" and result.fresh and arguments:
        result = result._replace(shape=(arguments.get(_parameters(name)[0][0], UNKNOWN).known,))
    # Python takes arguments by position only while they come in the function's own order.
    in_order = zip(arguments, _parameters(name)[0], strict=False)
    leading = [key for key, _ in takewhile(lambda pair: pair[0] == pair[1] and pair[0] in unnamed, in_order)]
    parts = [value.code if key in (*leading, "...") else f"{key}={value}" for key, value in arguments.items()]
    code = f"{python_name(name)}({', '.join(parts)})"
    code = scope.program.once(code) if name in DRAWING or name.startswith(("r", "sim")) else code
    return scalar(f"{code}[0]") if result.fresh and result.shape == (1,) else result._replace(code=code)


def _allow_calls(scope: Scope, value: Value) -> None:
    """Allow for pyuima's calls of the script's functions that it is given, alone or within lists."""
    functions.assume_called(scope, value)
    for part in filter(None, [value.item, *(value.fields or {}).values()]):
        _allow_calls(scope, part)


def _model(scope: Scope, arguments: dict[str, Value]) -> Value:
    """Note the model's parameters and equations, and pass the script's functions that its strings call."""
    measure = {**(arguments.get("measure", UNKNOWN).fields or {}), **arguments}
    coefficients = [value for key, value in measure.items() if key in COEFFICIENTS]
    laws = [law.item or law for key, law in measure.items() if key == "df"]
    trees, law_trees = _trees(coefficients), _trees(laws)
    called = {name for tree in trees + law_trees for part in walk(tree) if (name := callee(part))}
    if arguments.keys() & {"observed_variable", "unobserved_variable"}:
        raise UntranslatableError("pyuima does not cover state-space models")
    if any((own := scope.lookup(callee(law) or "")) and own.form == "function" for law in law_trees):
        raise UntranslatableError("the jump law is one of the script's functions: build it with setLaw()")
    if called & {"[", "[[", "$"}:
        raise UntranslatableError("a coefficient indexes a variable: give each element a parameter name")
    if "..." not in arguments and (own := _functions_named(scope, called)):
        arguments["functions"] = own
    drift = arguments.get("drift", UNKNOWN)
    equations = drift.shape[0] if drift.shape else drift.size
    variables = [value for key, value in arguments.items() if key.endswith("_variable")]
    others = {word for value in variables for word in value.words or ()}
    if not {"state_variable", "solve_variable"} & arguments.keys():
        others |= {"x", *(f"x{k + 1}" for k in range(equations or 0))}
    others |= set() if "time_variable" in arguments else {"t"}
    # The first argument of a law is a placeholder.
    trees += [part for tree in law_trees for part in operands(tree)[1:]]
    parameters = tuple(dict.fromkeys(name for tree in trees for name in names_in(tree) if name not in others))
    is_known = all(value.words or value.dtype in ("integer", "double") for value in [*coefficients, *laws, *variables])
    return OBJECT._replace(words=parameters if is_known else None, shape=(equations,))


def _trees(values: list[Value]) -> list[Node]:
    try:
        return [parse_expression(word) for value in values for word in value.words or () if word.strip()]
    except InputError as error:
        raise UntranslatableError(f"a coefficient cannot be read: {str(error).splitlines()[0].rstrip(':')}") from error


def _functions_named(scope: Scope, names: set[str]) -> Value | None:
    own = {name: found for name in sorted(names) if (found := scope.lookup(name)) and found.form == "function"}
    for function in own.values():
        functions.assume_called(scope, function, NUMBER)
        if scope.definition:
            scope.definition.callees.update(
                {definition: definition.result for definition in scope.definitions(function)}
            )
    return Value(mapping({name: Value(scope.program.names[name]) for name in own})) if own else None


def _data(scope: Scope, arguments: dict[str, Value]) -> Value:
    source = arguments.get("original_data", UNKNOWN)
    return OBJECT._replace(item=source.facts if source.form in ("vector", "matrix") and not source.listed else None)


def _yuima(scope: Scope, arguments: dict[str, Value]) -> Value:
    model, data = (
        value if value.form == "object" else OBJECT for value in (arguments.get(k, OBJECT) for k in ("model", "data"))
    )
    return model.facts._replace(item=data.item)


def _simulation(scope: Scope, arguments: dict[str, Value]) -> Value:
    """Pass the parameters that R would take from the workspace, or set to zero if it were given none at all."""
    model, given = arguments.get("object", OBJECT), arguments.get("true_parameter")
    model = model if model.form == "object" else OBJECT
    scope.pending += [Line(comment=f"# R's simulate ignores {key}.") for key in IGNORED if arguments.pop(key, None)]
    if model.words and given is None and "..." not in arguments:
        scope.pending.append(Line(comment="# Without true.parameter, R sets every parameter to zero."))
        arguments["true_parameter"] = Value(mapping(dict.fromkeys(model.words, ZERO)))
    elif model.words and given and given.fields is not None:
        absent = [name for name in model.words if name not in given.fields]
        if scope.definition:
            scope.definition.mention(absent)
        if any(scope.definition and name in scope.variables for name in absent):
            raise UntranslatableError("R takes a parameter from the workspace, where a local variable hides it")
        if workspace := {name: Value(scope.program.names[name]) for name in absent if scope.lookup(name)}:
            arguments["true_parameter"] = Value(f"{given} | {mapping(workspace)}")
    if not model.shape or not model.shape[0] or "subsampling" in arguments:
        return model.facts._replace(item=None)
    path = (
        VECTOR._replace(long=True, is_column=True)
        if model.shape == (1,)
        else MATRIX._replace(shape=(None, *model.shape))
    )
    return model.facts._replace(item=path._replace(labels="ts"))


def _lists_by_series(name: str, argument: str, scope: Scope, arguments: dict[str, Value]) -> Value:
    """R's `list(2, 4)` has an entry for each series or pair, but Python's `[2, 4]` would be one vector for all."""
    given = arguments.get(argument, UNKNOWN)
    if given.form == "list" and not (given.item and given.item.form == "vector"):
        arguments[argument] = Value(f"[np.ravel(entry) for entry in {given}]")
    return RESULTS[name]


#: The functions whose result, or whose call, depends on what is known of their arguments.
OUTCOMES = {"setModel": _model, "setPoisson": _model, "setData": _data, "setYuima": _yuima, "simulate": _simulation}
OUTCOMES |= {name: functools.partial(_lists_by_series, name, "r") for name in ("mpv", "bns.test")}
OUTCOMES |= {name: functools.partial(_lists_by_series, name, "grid") for name in ("llag", "mllag", "llag.test")}

rules(same_call, {name: name for name in RESULTS})
