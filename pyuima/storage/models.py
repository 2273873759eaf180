"""A model as the public call that makes it."""

from collections.abc import Callable
from dataclasses import asdict, fields, is_dataclass, replace
from typing import Any, NamedTuple

import sympy

from pyuima.codegen.formula import symbol
from pyuima.codegen.user_functions import UserCall
from pyuima.errors import ModelError, choose, quoted
from pyuima.families.carma.model import Carma, setCarma
from pyuima.families.cogarch.model import Cogarch, setCogarch
from pyuima.families.points.carma import CarmaHawkes, setCarmaHawkes
from pyuima.families.points.define import setPPR
from pyuima.families.points.family import AnyHawkes
from pyuima.families.points.model import LAG, PointProcess
from pyuima.families.regression.model import LevyRegression, setLRM
from pyuima.inputs import UserFunctions
from pyuima.laws.call import LawArgument
from pyuima.laws.families.from_scipy import ScipyLaw
from pyuima.laws.student import setLaw_th
from pyuima.model.covariates import OWN_TIME, Course, Covariate, calls_in, substituted, user_calls
from pyuima.model.define import setModel
from pyuima.model.hidden import HiddenModel
from pyuima.model.model import Model
from pyuima.model.named import namedModel
from pyuima.storage.formulas import Writer
from pyuima.storage.values import Record, numbers, present, thawed


def _measure(model: Model, write: Writer) -> Record | None:
    if (noise := model.measure) is None:
        return None
    rate = {} if noise.intensity is None else {"intensity": write.text(noise.intensity)}
    return rate | {"df": write.law(noise.df)}


def _equations(model: Model, write: Writer) -> Record:
    arguments = {
        "drift": write.column(model.drift - model.noise_induced_drift),
        "diffusion": write.rows(model.diffusion),
        "hurst": model.hurst,
        "state_variable": model.state_variable,
        "time_variable": model.time_variable,
        "xinit": write.column(model.xinit),
        "calculus": model.calculus,
    }
    if model.jump_coeff is not None:
        jumps = {"jump_coeff": write.rows(model.jump_coeff), "jump_variable": model.jump_variable}
        arguments |= jumps | {"measure": _measure(model, write)}
    return arguments


def _hidden(model: HiddenModel, write: Writer) -> Record:
    arguments = _equations(model, write) | {"observed_variable": [model.states[i].name for i in model.observed]}
    if model.readings:
        arguments["observation"] = [
            write.density(law, [LawArgument(name, (), (value,)) for name, value in zip(names, values, strict=True)])
            for law, names, values in model.readings
        ]
    if model.xinit_covariance is not None:
        sds = write.column(map(sympy.sqrt, model.xinit_covariance.diagonal()))
        arguments["xinit_sd"] = ["Inf" if i in model.diffuse else sd for i, sd in enumerate(sds)]
    return arguments


def _carma(model: Carma, write: Writer) -> Record:
    own = {"measure": _measure(model, write), "xinit": write.column(model.xinit[1:]), "hurst": model.hurst}
    return asdict(model.info) | own


def _cogarch(model: Cogarch, write: Writer) -> Record:
    variables = {"jump_variable": model.jump_variable, "time_variable": model.time_variable}
    return asdict(model.info) | variables | {"measure": _measure(model, write), "startCogarch": float(model.xinit[0])}


def _point_process(model: PointProcess, write: Writer) -> Record:
    own, past = model.intensity, symbol(model.intensity.past_name)
    return {
        "yuima": _call(model.equations),
        "counting_var": model.counter_names,
        "gFun": write.column(own.baseline),
        "Kernel": write.rows(own.kernel.xreplace({model.time: past, LAG: model.time - past})),
        "var_dx": model.PPR.var_dx,
        "var_dt": own.past_name,
        "lambda_var": [name.name for name in own.symbols],
        "upper_var": model.time_variable,
        "positive": own.positive,
    }


def _with_positive(positive: list[str], **arguments: Any) -> Model:
    model = setPPR(**arguments)
    return replace(model, intensity=model.intensity._replace(positive=tuple(positive)))


def _carma_hawkes(model: CarmaHawkes, write: Writer) -> Record:
    info = model.info
    return {
        "p": info.p,
        "q": info.q,
        "law": model.measure and write.law(model.measure.df),
        "base_Int": info.base_Int,
        "ar_par": info.ar_par[0].removesuffix("1"),
        "ma_par": info.ma_par[0].removesuffix("0"),
        "Counting_Process": model.counter_names[0],
        "Intensity_var": model.intensity.symbols[0].name,
        "time_var": model.time_variable,
    }


def _regression(model: LevyRegression, write: Writer) -> Record:
    first, scale = model.regression_names[0], model.regression_names[-2]
    return {"yuima_regressors": _call(model.regressors), "LevyRM": model.response, "coeff": [first[:-1], scale]}


class Constructor(NamedTuple):
    #: The public function's name, as the file has it.
    name: str
    make: Callable[..., Model]
    #: The arguments from which `make` gives the model.
    describe: Callable[[Any, Writer], Record]


#: A family whose models have a class of their own adds an entry.
CONSTRUCTORS: dict[type[Model], Constructor] = {
    Model: Constructor("setModel", setModel, _equations),
    HiddenModel: Constructor("setModel", setModel, _hidden),
    Carma: Constructor("setCarma", setCarma, _carma),
    Cogarch: Constructor("setCogarch", setCogarch, _cogarch),
    PointProcess: Constructor("setPPR", _with_positive, _point_process),
    CarmaHawkes: Constructor("setCarmaHawkes", setCarmaHawkes, _carma_hawkes),
    AnyHawkes: Constructor("namedModel", namedModel, lambda *_: {"name": "hawkes"}),
    LevyRegression: Constructor("setLRM", lambda **given: setLRM(setLaw_th(), **given).require_model(), _regression),
}


def _call(model: Model) -> Record:
    if type(model) not in CONSTRUCTORS:
        raise ModelError(f"saveJSON does not cover {model.kind.members}.")
    (name, _, describe), write = CONSTRUCTORS[type(model)], Writer()
    arguments = describe(model, write)
    if write.covariates:
        arguments["covariates"] = {name: covariate.kind for name, covariate in sorted(write.covariates.items())}
    return present({"constructor": name, "arguments": arguments, "functions": sorted(write.functions) or None})


def _made(record: Record, functions: UserFunctions) -> Model:
    make = choose({own.name: own.make for own in CONSTRUCTORS.values()}, record["constructor"], "The constructor")
    arguments = {name: _argument(value, functions) for name, value in record["arguments"].items()}
    if missing := [name for name in record.get("functions", ()) if name not in functions]:
        raise ModelError(
            f"The model calls the Python function {quoted(missing)}. Give functions=dict({missing[0]}=...)."
        )
    if "functions" in record:
        arguments["functions"] = {name: functions[name] for name in record["functions"]}
    return make(**arguments)


def _argument(stored: Any, functions: UserFunctions) -> Any:
    if not isinstance(stored, dict) or "scipy" in stored:
        return thawed(stored)
    if "constructor" in stored and "arguments" in stored:
        return _made(stored, functions)
    if stored.keys() == {"setLaw_th"}:
        return setLaw_th(stored["setLaw_th"])
    return {name: _argument(value, functions) for name, value in stored.items()}


def for_one_path(model: Model, columns: list[str]) -> Model:
    """The model without what data gave it: a panel's times, and the values of the covariates in `columns`."""
    calls = calls_in(model)
    is_panel = any(own.kind == OWN_TIME for own in calls)
    rule = {
        call: model.time if own.kind == OWN_TIME else UserCall(Covariate(own.name, own.kind), model.time)
        for own, call in calls.items()
        if is_panel or own.name in columns
    }
    return substituted(model, rule) if rule else model


def model_record(model: Model) -> Record:
    values = {own.name: asdict(own.function) for own in calls_in(model) if own.function}
    return present(_call(model) | {"parameters": dict(model.uses), "covariate_values": values or None})


def read_model(record: Record, functions: UserFunctions) -> Model:
    model = _made(record, functions)
    # Printing reorders a formula's terms, and with them the parameters.
    order, names = {part: tuple(own) for part, own in record["parameters"].items()}, set(model.all_names)
    model = replace(model, uses=tuple(order.items()))
    if differing := names ^ set(model.all_names):
        raise ModelError(f"The formulas and the list of parameters disagree about {quoted(sorted(differing))}.")
    rule = {}
    for own, call in calls_in(model).items():
        if stored := record.get("covariate_values", {}).get(own.name):
            times, values, slopes = numbers([stored["times"], stored["values"], stored["slopes"]])
            course = Course(times, values, slopes, float(stored["end"]))
            rule[call] = UserCall(Covariate(own.name, own.kind, course), model.time)
    return substituted(model, rule) if rule else model


def python_functions(model: Model) -> Record:
    """Those that the model's formulas call, by name."""
    return {call.args[0].name: call.args[0].function for call in user_calls(model)}


def require_same(model: Model, reread: Model) -> None:
    """Refuse a model of which its description leaves something out."""
    for own, other in zip(_leaves(model), _leaves(reread), strict=False):
        if own != other and _expanded(own) != _expanded(other):
            raise ModelError(f"The model cannot be saved: its part {own} would be read back as {other}.")


def _leaves(part: Any) -> list[Any]:
    if isinstance(part, ScipyLaw):
        return [part.name, *sorted(part.arguments.items())]
    if is_dataclass(part):
        part = (type(part).__name__, *(getattr(part, field.name) for field in fields(part) if field.compare))
    if isinstance(part, tuple | sympy.MatrixBase):
        return [len(part), *(leaf for inner in part for leaf in _leaves(inner))]
    return [part]


def _expanded(part: Any) -> Any:
    """A formula in a form that does not depend on how sympy grouped or rounded its numbers."""
    if not isinstance(part, sympy.Expr):
        return part
    return part.expand().replace(lambda leaf: leaf.is_Float, lambda leaf: sympy.Rational(f"{float(leaf):.12g}"))
