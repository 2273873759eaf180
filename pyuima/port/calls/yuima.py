"""yuima's own functions, which keep their names and arguments."""

import functools
import inspect
from itertools import takewhile

import pyuima
from pyuima.errors import InputError
from pyuima.port import functions
from pyuima.port.calls.building import spread
from pyuima.port.calls.meanings import DEFAULTS, MEANINGS, any_model
from pyuima.port.calls.notes import notes_on
from pyuima.port.calls.results import TABLE, UNKNOWN
from pyuima.port.calls.slots import RESULTS, SUMMARY, slot
from pyuima.port.kinds import UntranslatableError
from pyuima.port.matching import DOTS, Given, evaluated, rules
from pyuima.port.names import is_plain
from pyuima.port.scope import Scope
from pyuima.port.values import Value, mapping, scalar
from pyuima.rlang.arguments import full_name, python_name
from pyuima.rlang.tree import Call, operands

#: The item of a list, such as `lm`'s, that a generic function gives, where it does not have the function's name.
ITEMS = {"coef": "coefficients", "resid": "residuals", "fitted": "fitted.values"}
DRAWING = "adaBayes lseBayes noisy.sampling poisson.random.sampling llag.test pz.test set.seed"
#: The parameters of the generic functions, in R's order.
GENERICS = {
    "simulate": "object nsim seed xinit true_parameter space_discretized increment_W increment_L method hurst "
    "methodfGn sampling subsampling Initial Terminal n delta grid",
    "subsampling": "x sampling",
}


@functools.cache
def _parameters(name: str) -> tuple[list[str], bool]:
    """The parameters of one of pyuima's functions, and whether it takes others too."""
    function = getattr(pyuima, python_name(name))
    if name in GENERICS or function.__module__ == "pyuima.verbs":
        return GENERICS.get(name, "object").split(), True
    own = inspect.signature(function).parameters.values()
    return [p.name for p in own if "*" not in str(p)[0]], any(p.kind == p.VAR_KEYWORD for p in own)


def from_list(name: str, x: Value) -> Value | None:
    """What a generic function gives for a list that holds the answer."""
    key = ITEMS.get(name, name)
    return x.fields[key]._replace(code=f"{x}[{key!r}]") if x.form == "record" and x.fields and key in x.fields else None


def _of_regression(name: str, node: Call, given: list[Given]) -> Value | None:
    """The generic functions of `lm`, and `AIC` and `BIC` of several fits."""
    if name in ("AIC", "BIC") and len(given) > 1 and not any(key for key, _ in given):
        names = (getattr(part, "text", str(k)) for k, part in enumerate(operands(node), 1))
        return TABLE.but(f"criteria({name}, **{mapping(dict(zip(names, (fit for _, fit in given), strict=True)))})")
    if name == "predict" and given and "design" in (given[0][1].fields or ()):
        return UNKNOWN.but(f"predict_lm({spread(given)})")
    return from_list(name, given[0][1]) if len(given) == 1 else None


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
    if answer := _of_regression(name, node, given):
        return answer
    if name in ("resid", "fitted") or (given and given[0][1].partial and name in ("confint", "anova")):
        raise UntranslatableError(f"pyuima has no {name}() of this")
    arguments = _arguments(name, given)
    unnamed = [key for key, (written, _) in zip(arguments, given, strict=True) if not written]
    for value in arguments.values():
        _allow_calls(scope, value)
    if name == "coef" and SUMMARY in (value.facts for value in arguments.values()):
        return slot(scope, given[0][1], "coef")
    arguments |= {key: value for key, value in DEFAULTS.get(name, {}).items() if key not in arguments}
    meaning = MEANINGS.get(name) or (any_model if name[:3] == "set" and "functions" in _parameters(name)[0] else None)
    result = (meaning and meaning(scope, arguments)) or RESULTS[name]
    for note in notes_on(name, arguments):
        scope.note(note)
    if result.form == "vector" and result.fresh and arguments:
        result = result._replace(shape=(arguments.get(_parameters(name)[0][0], UNKNOWN).known,))
    # Python takes arguments by position only while they come in the function's own order.
    in_order = zip(arguments, _parameters(name)[0], strict=False)
    leading = [key for key, _ in takewhile(lambda pair: pair[0] == pair[1] and pair[0] in unnamed, in_order)]
    parts = [value.code if key in (*leading, "...") else f"{key}={value}" for key, value in arguments.items()]
    code = f"{python_name(name)}({', '.join(parts)})"
    code = result.code.format(code) if result is RESULTS[name] and result.code else code
    is_random = name in DRAWING.split() or (name.startswith(("r", "sim")) and name != "residuals")
    code = scope.program.once(code) if is_random else code
    return scalar(f"{code}[0]") if result.fresh and result.shape == (1,) else result._replace(code=code)


def _allow_calls(scope: Scope, value: Value) -> None:
    """Allow for pyuima's calls of the script's functions that it is given, alone or within lists."""
    functions.assume_called(scope, value)
    for part in filter(None, [value.item, *(value.fields or {}).values()]):
        _allow_calls(scope, part)


rules(same_call, {name: name for name in RESULTS})
