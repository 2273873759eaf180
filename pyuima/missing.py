"""The functions of R yuima that pyuima lacks. Calling one says so, where Python would only say that it is undefined."""

from collections.abc import Callable
from typing import Any, NoReturn

from pyuima.rlang.arguments import python_name

_TOPICS = {
    "CARMA models": "setCarma CarmaNoise Diagnostic.Carma",
    "COGARCH models": "setCogarch cogarchNoise Diagnostic.Cogarch gmm",
    "point processes": "setPPR setHawkes setCarmaHawkes EstimCarmaHawkes DataPPR Intensity.PPR lambdaFromData "
    "get.counting.data",
    "asymptotic expansions": "ae aeCharacteristic aeDensity aeExpectation aeKurtosis aeMarginal aeMean aeMoment aeSd "
    "aeSkewness asymptotic_term",
    "functionals of a path": "setFunctional simFunctional F0 Fnorm gete getf getF getxinit setCharacteristic",
    "maps and integrals of a path": "setMap setIntegral",
    "state-space models": "kalmanBucyFilter qmle.linear_state_space_model",
    "Student Lévy regression": "setLRM estimation_LRM setLaw_th",
    "laws given by a characteristic function": "FromCF2yuima_law",
}

#: Each function that is lacking, by its Python name, with its topic.
MISSING = {python_name(name): topic for topic, names in _TOPICS.items() for name in names.split()}


def absence(name: str) -> str:
    return f"pyuima does not have yuima's {name}: it does not cover {MISSING[python_name(name)]}"


def _refusal(name: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: Any, **named: Any) -> NoReturn:
        raise NotImplementedError(f"{absence(name)}.")

    refuse.__name__ = refuse.__qualname__ = name
    refuse.__doc__ = f"{absence(name)}."
    return refuse


globals().update({name: _refusal(name) for name in MISSING})
__all__ = list(MISSING)
