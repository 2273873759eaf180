"""R's generic functions. Each type registers its own methods: `@plot.register(Fit)`."""

import dis
import functools
import inspect
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from pyuima.errors import InputError

#: The instructions, of Python 3.11 and later, that echo a value, pass it to a function or format it.
_TAKERS = ("PRINT_EXPR", "CALL_INTRINSIC_1", "PRECALL", "CALL", "CALL_KW", "FORMAT_VALUE", "FORMAT_SIMPLE")


class _MethodsHelp:
    """A generic's `__doc__`: its own line, then the signature and the text of each method that has any."""

    def __get__(self, generic: "Generic | None", owner: type) -> str:
        if generic is None:
            return "`functools.singledispatch`, which also takes its first argument by R's name for it."
        kinds: dict[Callable[..., Any], list[str]] = {}
        for kind, method in generic.methods.registry.items():
            kinds.setdefault(method, []).append(kind.__name__)
        sections = [
            f"**For {' or '.join(names)}:** ``{generic.__name__}{_plain_signature(method)}``\n\n"
            f"{inspect.getdoc(method)}"
            for method, names in kinds.items()
            if method.__doc__
        ]
        return "\n\n".join([inspect.cleandoc(generic.purpose), *sections])


def _plain_signature(function: Callable[..., Any]) -> inspect.Signature:
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])


class Generic:
    __doc__ = _MethodsHelp()

    def __init__(self, name: str, first: str, purpose: str) -> None:
        def refuse(value: Any, /, *args: Any, **keywords: Any) -> Any:
            known = sorted(kind.__name__ for kind in self.methods.registry if kind is not object)
            raise InputError(f"{name} has no method for {type(value).__name__}. It takes: {', '.join(known)}.")

        self.__name__, self.purpose, self._first = name, purpose, first
        self.methods = functools.singledispatch(refuse)
        self.register: Callable[..., Any] = self.methods.register
        self.dispatch: Callable[[type], Callable[..., Any]] = self.methods.dispatch

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if not args:
            given = next((name for name in keywords if self._first.startswith(name)), None)
            if given is None:
                raise InputError(f"{self.__name__} needs its first argument, '{self._first}'.")
            args = (keywords.pop(given),)
        return self.methods(*args, **keywords)

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return f"<generic function {self.__name__}>"


class PrintingGeneric(Generic):
    __doc__ = _MethodsHelp()

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        """The result appears exactly once, in a script as in a REPL or a notebook."""
        result = super().__call__(*args, **keywords)
        if not _takes_result_on(sys._getframe(1)):
            print(result)
        return result


def _takes_result_on(caller: FrameType) -> bool:
    """Whether the caller next echoes the result, as a REPL does, or hands it to a function such as `print`."""
    steps = (step.opname for step in dis.get_instructions(caller.f_code) if step.offset > caller.f_lasti)
    # Constants are later arguments of the same call, as in print(summary(fit), end="").
    following = next((name for name in steps if name not in ("LOAD_CONST", "KW_NAMES")), "")
    return following in _TAKERS


summary = PrintingGeneric("summary", "object", "Print a result in R's layout, once, and return the summary.")
plot = Generic("plot", "x", "Draw an object with matplotlib and return the axes.")
toLatex = Generic("toLatex", "object", "The LaTeX of a model's equations.")
simulate = Generic("simulate", "object", "Simulate a model, a yuima object or a fit.")
coef = Generic("coef", "object", "A fit's estimates as a Series, followed by its fixed parameters.")
vcov = Generic("vcov", "object", "The covariance matrix of a fit's estimates, as a DataFrame.")
confint = Generic("confint", "object", "Confidence or credible intervals for a fit's estimates.")
logLik = Generic("logLik", "object", "The quasi-log-likelihood at a fit's estimates.")
AIC = Generic("AIC", "object", "Akaike's criterion: -2 log L + 2 p.")
BIC = Generic("BIC", "object", "Schwarz's criterion: -2 log L + p log n.")
predict = Generic("predict", "object", "Forecast from a fit: the mean and bands.")
residuals = Generic("residuals", "object", "A fit's standardised residuals.")
profile = Generic("profile", "fitted", "The profile likelihood of a fit's parameters.")
anova = Generic("anova", "object", "Likelihood-ratio tests of nested fits.")

__all__ = [
    "AIC",
    "BIC",
    "anova",
    "coef",
    "confint",
    "logLik",
    "plot",
    "predict",
    "profile",
    "residuals",
    "simulate",
    "summary",
    "toLatex",
    "vcov",
]
