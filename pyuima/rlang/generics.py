"""The method tables of R's generic functions. A type registers its own methods: `@plot.register(Fit)`.

Users call the functions in `pyuima.verbs`, to which `public` or `main_method` gives a signature and a text.
"""

import functools
import inspect
from collections.abc import Callable
from types import MethodType
from typing import Any, NoReturn, TypeVar, cast, overload

from pyuima.errors import InputError
from pyuima.rlang.arguments import r_function

Function = TypeVar("Function", bound=Callable[..., Any])

_TABLES: dict[str, "Generic"] = {}


class Generic:
    """`functools.singledispatch`, which also takes its first argument by R's name for it, and can serve as a method."""

    def __init__(self, name: str, first: str = "object") -> None:
        self.__name__, self._first = name, first
        self._methods = functools.singledispatch(self._refuse)
        self.dispatch: Callable[[type], Callable[..., Any]] = self._methods.dispatch
        self._public: Any = None
        _TABLES[name] = self

    @overload
    def register(self, kind: type) -> Callable[[Function], Function]: ...
    @overload
    def register(self, kind: type, method: Function) -> Function: ...
    def register(self, kind: type, method: Any = None) -> Any:
        """Make `method` answer for `kind`. It may have arguments of its own, and its docstring joins the help."""
        if method is None:
            return functools.partial(self.register, kind)
        self._methods.register(kind, method)
        self._write_help()
        return method

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if not args:
            given = next((name for name in keywords if self._first.startswith(name)), None)
            if given is None:
                raise InputError(f"{self.__name__} needs its first argument, '{self._first}'.")
            args = (keywords.pop(given),)
        return self.dispatch(type(args[0]))(*args, **keywords)

    def __get__(self, instance: object, owner: type) -> Callable[..., Any]:
        function = self._public or self
        return function if instance is None else MethodType(function, instance)

    def __reduce__(self) -> str:
        return self.__name__

    def _refuse(self, value: object, /, *args: object, **keywords: object) -> NoReturn:
        known = sorted(kind.__name__ for kind in self._methods.registry if kind is not object)
        raise InputError(f"{self.__name__} has no method for {type(value).__name__}. It takes: {', '.join(known)}.")

    def _write_help(self) -> None:
        """The public function's own text, then the signature and the text of each other method that has any."""
        if self._public is None:
            return
        declared = self._public.__wrapped__
        kinds: dict[Callable[..., Any], list[str]] = {}
        for kind, method in self._methods.registry.items():
            if method.__doc__ and method is not declared:
                kinds.setdefault(method, []).append(kind.__name__)
        sections = [
            f"**For {' or '.join(names)}:** ``{self.__name__}{_plain_signature(method)}``\n\n{inspect.getdoc(method)}"
            for method, names in kinds.items()
        ]
        self._public.__doc__ = "\n\n".join([inspect.getdoc(declared) or "", *sections])


def public(declared: Function) -> Function:
    """The function that users call: it looks like `declared`, and hands its arguments to the table of that name."""
    table = _TABLES[declared.__name__]

    @functools.wraps(declared)
    def call(*args: Any, **keywords: Any) -> Any:
        return table(*args, **keywords)

    call.__module__ = "pyuima.verbs"
    table._public = call
    table._write_help()
    return cast(Function, call)


def main_method(function: Function) -> Function:
    """Register `function`, with R's argument rules, for its first argument's type, and make it the `public` one."""
    first, *_ = inspect.signature(function, eval_str=True).parameters.values()
    method = _TABLES[function.__name__].register(first.annotation, r_function()(function))
    return public(cast(Function, method))


def _plain_signature(function: Callable[..., Any]) -> inspect.Signature:
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])


AIC = Generic("AIC")
BIC = Generic("BIC")
anova = Generic("anova")
coef = Generic("coef")
confint = Generic("confint")
get_zoo_data = Generic("get_zoo_data", "x")
logLik = Generic("logLik")
plot = Generic("plot", "x")
predict = Generic("predict")
profile = Generic("profile", "fitted")
residuals = Generic("residuals")
simulate = Generic("simulate")
subsampling = Generic("subsampling", "x")
#: Its methods return the summary. Only the public function prints it.
summary = Generic("summary")
toLatex = Generic("toLatex")
vcov = Generic("vcov")
