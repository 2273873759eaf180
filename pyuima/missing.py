"""The functions of R yuima that pyuima lacks. Calling one says so, where Python would only say that it is undefined."""

from collections.abc import Callable
from typing import NoReturn

from pyuima.rlang.arguments import python_name

#: Each function that is lacking, by its Python name, with its topic.
MISSING: dict[str, str] = {}


def absence(name: str) -> str:
    return f"pyuima does not have yuima's {name}: it does not cover {MISSING[python_name(name)]}"


def _lacking(name: str, topic: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: object, **named: object) -> NoReturn:
        raise NotImplementedError(f"{absence(name)}.")

    MISSING[name] = topic
    refuse.__name__ = refuse.__qualname__ = name
    refuse.__doc__ = f"{absence(name)}."
    return refuse


setCarma = _lacking("setCarma", "CARMA models")
CarmaNoise = _lacking("CarmaNoise", "CARMA models")
Diagnostic_Carma = _lacking("Diagnostic_Carma", "CARMA models")

setCogarch = _lacking("setCogarch", "COGARCH models")
cogarchNoise = _lacking("cogarchNoise", "COGARCH models")
Diagnostic_Cogarch = _lacking("Diagnostic_Cogarch", "COGARCH models")
gmm = _lacking("gmm", "COGARCH models")

ae = _lacking("ae", "asymptotic expansions")
aeCharacteristic = _lacking("aeCharacteristic", "asymptotic expansions")
aeDensity = _lacking("aeDensity", "asymptotic expansions")
aeExpectation = _lacking("aeExpectation", "asymptotic expansions")
aeKurtosis = _lacking("aeKurtosis", "asymptotic expansions")
aeMarginal = _lacking("aeMarginal", "asymptotic expansions")
aeMean = _lacking("aeMean", "asymptotic expansions")
aeMoment = _lacking("aeMoment", "asymptotic expansions")
aeSd = _lacking("aeSd", "asymptotic expansions")
aeSkewness = _lacking("aeSkewness", "asymptotic expansions")
asymptotic_term = _lacking("asymptotic_term", "asymptotic expansions")

setFunctional = _lacking("setFunctional", "functionals of a path")
simFunctional = _lacking("simFunctional", "functionals of a path")
F0 = _lacking("F0", "functionals of a path")
Fnorm = _lacking("Fnorm", "functionals of a path")
gete = _lacking("gete", "functionals of a path")
getf = _lacking("getf", "functionals of a path")
getF = _lacking("getF", "functionals of a path")
getxinit = _lacking("getxinit", "functionals of a path")
setCharacteristic = _lacking("setCharacteristic", "functionals of a path")

setMap = _lacking("setMap", "maps and integrals of a path")
setIntegral = _lacking("setIntegral", "maps and integrals of a path")

kalmanBucyFilter = _lacking("kalmanBucyFilter", "state-space models")
qmle_linear_state_space_model = _lacking("qmle_linear_state_space_model", "state-space models")

setLRM = _lacking("setLRM", "Student Lévy regression")
estimation_LRM = _lacking("estimation_LRM", "Student Lévy regression")
setLaw_th = _lacking("setLaw_th", "Student Lévy regression")

FromCF2yuima_law = _lacking("FromCF2yuima_law", "laws given by a characteristic function")
