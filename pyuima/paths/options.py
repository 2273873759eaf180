"""The keywords of `simulate`, for the signatures by which a type checker tells one path from an ensemble."""

from collections.abc import Mapping
from typing import TypedDict

from pyuima.inputs import Matrix, Numbers, ParameterValues, Vector
from pyuima.model.driving import CovariateValues
from pyuima.observations.sampling import Sampling


class SimulationOptions(TypedDict, total=False):
    xinit: Numbers | ParameterValues | None
    true_parameter: ParameterValues | None
    space_discretized: bool
    increment_W: Vector | Matrix | None
    increment_L: Vector | Matrix | None
    method: str
    hurst: float | None
    methodfGn: str
    sampling: Sampling | None
    subsampling: Sampling | None
    store: str | int
    refine: int
    threads: int | None
    covariates: CovariateValues | None
    Initial: Numbers | None
    Terminal: Numbers | None
    n: Numbers | None
    delta: Numbers | None
    grid: Vector | Matrix | None
    random: bool | Mapping[str, object] | None
    interpolation: str | None
    sdelta: Numbers | None
    sgrid: Vector | Matrix | None
