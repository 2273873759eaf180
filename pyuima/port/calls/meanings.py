"""yuima's calls whose arguments are rewritten, where pyuima would otherwise mean something else than R."""

from collections.abc import Callable

from pyuima.codegen.formula import names_in
from pyuima.errors import InputError
from pyuima.port import functions
from pyuima.port.calls.results import MATRIX, NUMBER, OBJECT, UNKNOWN, VECTOR
from pyuima.port.kinds import UntranslatableError
from pyuima.port.scope import Scope
from pyuima.port.values import ONE, ZERO, Value, keywords, mapping, text
from pyuima.rlang.arguments import python_name
from pyuima.rlang.parser import parse_expression
from pyuima.rlang.tree import Argument, Call, Function, Name, Node, callee, operands, walk

#: A call's arguments by their Python names. Each function here changes them in place, and may describe the result.
Arguments = dict[str, Value]
COEFFICIENTS = ("drift", "diffusion", "jump_coeff", "xinit", "intensity", "scale")
SAMPLING = ("Initial", "Terminal", "n", "delta", "grid")


def any_model(scope: Scope, arguments: Arguments) -> Value:
    """Pass the script's functions that a model's strings call. How the family names its parameters is not known."""
    return _model(scope, arguments)._replace(words=None, shape=())


def _model(scope: Scope, arguments: Arguments) -> Value:
    """Note the model's parameters and equations, and pass the script's functions that its strings call."""
    measure = {**(arguments.get("measure", UNKNOWN).fields or {}), **arguments}
    coefficients = [value for key, value in measure.items() if key in COEFFICIENTS]
    laws = [law.item or law for key, law in measure.items() if key == "df"]
    trees, law_trees = _trees(coefficients), _trees(laws)
    called = {name for tree in trees + law_trees for part in walk(tree) if (name := callee(part))}
    for law in law_trees:
        if isinstance(law, Call) and (own := scope.lookup(callee(law) or "")) and own.form == "function":
            called.discard(callee(law) or "")
            _pass_law(scope, arguments, law)
    if called & {"rnorm", "runif", "rexp", "rgamma"} - {callee(law) for law in law_trees}:
        raise UntranslatableError("a coefficient or xinit is random: draw it, and pass the number to simulate()")
    if called & {"[", "[[", "$"}:
        raise UntranslatableError("a coefficient indexes a variable: give each element a parameter name")
    if "..." not in arguments and (own := _functions_named(scope, called)):
        arguments["functions"] = own
    drift = arguments.get("drift", UNKNOWN)
    equations = drift.shape[0] if drift.shape else drift.size
    if "solve_variable" in arguments and "state_variable" not in arguments:
        _keep_default_state(arguments, {name for tree in trees for name in names_in(tree)})
    variables = [value for key, value in arguments.items() if key.endswith("_variable")]
    others = {word for value in variables for word in value.words or ()}
    if not {"state_variable", "solve_variable"} & arguments.keys():
        others |= {"x", *(f"x{k + 1}" for k in range(equations or 0))}
    others |= set() if "time_variable" in arguments else {"t"}
    # The first argument of a law is a placeholder.
    trees += [part for tree in law_trees for part in operands(tree)[1:]]
    parameters = tuple(dict.fromkeys(name for tree in trees for name in names_in(tree) if name not in others))
    is_known = all(value.words or value.dtype in ("integer", "double") for value in [*coefficients, *laws, *variables])
    return OBJECT._replace(words=parameters if is_known else None, shape=(equations,), has_sampling=False)


def _keep_default_state(arguments: Arguments, used: set[str]) -> None:
    """Given `solve.variable` alone, R still knows the state as x, or as x1, x2 and so on."""
    solved = set(arguments["solve_variable"].words or ())
    states = ["x"] if len(solved) == 1 else [f"x{k + 1}" for k in range(len(solved))]
    if used & set(states) - solved:
        if used & solved:
            raise UntranslatableError("the coefficients use both solve.variable and R's default state variable")
        arguments["state_variable"] = Value(repr(states), words=tuple(states))


def _pass_law(scope: Scope, arguments: Arguments, law: Call) -> None:
    """A jump law such as "dmine(z, 2 * a)" as `setLaw` of the script's `rmine` and `dmine`."""
    measure = arguments.get("measure", UNKNOWN)
    if "intensity" not in {**(measure.fields or {}), **arguments}:
        raise UntranslatableError("the law of Lévy noise is one of the script's functions: build it with setLaw()")
    given = [argument for argument in law.arguments[1:] if argument.value]
    names = dict.fromkeys(name for part in operands(law)[1:] for name in names_in(part))
    if renamed := [name for name in names if scope.program.names[name] != python_name(name) or "." in name]:
        raise UntranslatableError(f"the law's parameter '{renamed[0]}' would change its name in Python: rename it")
    roles = {}
    for role, prefix, first, passed in (("rng", "r", ".n", NUMBER), ("density", "d", ".z", VECTOR)):
        name = prefix + str(callee(law))[1:]
        if scope.lookup(name):
            body = Call(Name(name), (Argument(None, Name(first)), *given))
            node = Function(tuple(Argument(parameter, None) for parameter in (first, *names)), body)
            definition = functions.define(scope, node, f"{name}{given}")
            functions.receive(definition, {first: passed} | dict.fromkeys(names, NUMBER))
            roles[role] = functions.as_value(scope, definition)
    columns = arguments.get("jump_coeff", UNKNOWN).shape[1:]
    size = arguments.get("dimension") or (Value(str(columns[0])) if columns else None)
    built = f"setLaw({keywords(**roles, dim=size)[2:]})"
    arguments |= {"df": Value(built)} if "df" in arguments else {"measure": Value(f"{measure} | dict(df={built})")}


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
            scope.definition.callees.update({each: each.result for each in scope.definitions(function)})
    return Value(mapping({name: Value(scope.program.names[name]) for name in own})) if own else None


def _data(scope: Scope, arguments: Arguments) -> Value:
    source = arguments.get("original_data", UNKNOWN)
    if "delta" not in arguments and (source.labels in ("zoo", "xts") or source.form in ("unknown", "list")):
        arguments["clock"] = text("calendar")
    return OBJECT._replace(item=source.facts if source.form in ("vector", "matrix") and not source.listed else None)


def _yuima(scope: Scope, arguments: Arguments) -> Value:
    model, data = (x if (x := arguments.get(key, OBJECT)).form == "object" else OBJECT for key in ("model", "data"))
    if "data" in arguments:
        _ignore(scope, arguments, "sampling", reason="when there are data")
    return model.facts._replace(item=data.item, has_sampling=bool(arguments.keys() & {"sampling", "data"}))


def _simulation(scope: Scope, arguments: Arguments) -> Value:
    """Pass the parameters that R would take from the workspace, or set to zero if it were given none at all."""
    model, given = arguments.get("object", OBJECT), arguments.get("true_parameter")
    model = model if model.form == "object" else OBJECT
    # R takes `n` for an abbreviation of `nsim`.
    _ignore(scope, arguments, *["n"] * ("nsim" not in arguments), "nsim", "seed", "method")
    _sampling(scope, arguments)
    if (start := arguments.get("xinit", UNKNOWN)).form == "scalar" and start.words:
        arguments["xinit"] = scope.value(_trees([start])[0])
    if model.has_sampling:
        _ignore(scope, arguments, "sampling", *SAMPLING, reason="when the object has a sampling")
    elif model.has_sampling is None and {"object", "sampling"} <= arguments.keys():
        arguments["sampling"] = Value(f"getattr({arguments['object']}, 'sampling', None) or {arguments['sampling']}")
    model = model._replace(has_sampling=True)
    if model.words and given is None and "..." not in arguments:
        scope.remark("Without true.parameter, R sets every parameter to zero")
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
    path = VECTOR._replace(is_column=True) if model.shape == (1,) else MATRIX._replace(shape=(None, *model.shape))
    return model.facts._replace(item=path._replace(labels="ts"))


def _sampling(scope: Scope, arguments: Arguments) -> None:
    if arguments.get("n", ONE).form == "null":
        del arguments["n"]
        arguments.setdefault("Terminal", ONE)
    elif {"Terminal", "delta"} <= arguments.keys():
        _ignore(scope, arguments, "Terminal", reason="when delta is given")


def _ignore(scope: Scope, arguments: Arguments, *names: str, reason: str = "here") -> None:
    for name in [name for name in names if arguments.pop(name, None)]:
        scope.remark(f"R ignores {name} {reason}")


def _subsampling(scope: Scope, arguments: Arguments) -> None:
    """R starts from `setSampling`'s defaults, where pyuima would span the data."""
    _sampling(scope, arguments)
    if "sampling" not in arguments and (given := {name: arguments.pop(name) for name in SAMPLING if name in arguments}):
        arguments["sampling"] = Value(f"setSampling({keywords(**given)[2:]})")


def _lists_by_series(scope: Scope, arguments: Arguments) -> None:
    """R's `list(2, 4)` has an entry for each series or pair, but Python's `[2, 4]` would be one vector for all."""
    for name in arguments.keys() & {"r", "grid"}:
        if arguments[name].form in ("list", "record"):
            arguments[name] = Value(f"[flatten(item) for item in items_of({arguments[name]})]")


def _lasso(scope: Scope, arguments: Arguments) -> None:
    scope.remark("R caps each penalty at 10^4, which pyuima does not")


#: R's defaults, where pyuima has others.
DEFAULTS = {"IC": {"Terminal": ONE}, "lmm": {"interval": Value("[0, 1]")}}
MEANINGS: dict[str, Callable[[Scope, Arguments], Value | None]] = {
    "setModel": _model,
    "setPoisson": _model,
    "setData": _data,
    "setYuima": _yuima,
    "setSampling": _sampling,
    "simulate": _simulation,
    "subsampling": _subsampling,
    "lasso": _lasso,
    **dict.fromkeys(["mpv", "bns.test", "llag", "mllag", "llag.test"], _lists_by_series),
}
