"""The candidate models of `IC`: each pair of a drift and a diffusion, fitted to the same data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyuima.errors import InputError, ModelError
from pyuima.estimation.contrasts.increments import Increments
from pyuima.estimation.covariance import robust_covariance
from pyuima.estimation.fit import Fit
from pyuima.estimation.likelihood import AS_IF_BROWNIAN, EULER
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import TITLE, euler_estimate
from pyuima.fitting.qmle import qmle
from pyuima.inputs import SeriesLike
from pyuima.model.define import setModel
from pyuima.model.kinds import Trait
from pyuima.model.model import Model
from pyuima.model.parameters import by_name
from pyuima.model.yuima import Yuima, setYuima
from pyuima.observations.data import Data
from pyuima.observations.intake import setData
from pyuima.rlang.calls import RecordedCall
from pyuima.rlang.finite import finite_number


@dataclass(frozen=True, eq=False)
class Candidates:
    #: By label: drift_1, drift_2, ... and scale_1, scale_2, ...
    drifts: dict[str, Any]
    scales: dict[str, Any]
    data: Data
    #: For `setModel`.
    settings: Mapping[str, Any]
    #: `start`, `lower`, `upper` and `fixed`, for all the candidates together.
    values: Mapping[str, Any]
    method: str
    rcpp: bool | None
    #: Whether the scales multiply Lévy noise. Its Gaussian quasi-likelihood is that of a diffusion.
    is_levy: bool = False

    @cached_property
    def models(self) -> dict[tuple[str | None, str], Model]:
        """By the labels of the drift, which is None for none, and of the diffusion."""
        drifts: dict[str | None, Any] = {None: None} | self.drifts
        models = {
            (row, column): setModel(drift, scale, **self.settings)
            for row, drift in drifts.items()
            for column, scale in self.scales.items()
        }
        for model in models.values():
            model.require(Trait.GAUSSIAN_STEPS, "IC")
            if self.is_levy and model.equation_number > 1:
                raise ModelError("With jump_coeff, IC covers one equation.")
        return models

    @cached_property
    def increments(self) -> Increments:
        """One for all the fits, so that they share the columns that are computed from the data."""
        return Increments(self.data.observations)

    def fit(self, drift: str | None, scale: str, held: Mapping[str, float] | None = None) -> Fit:
        """The joint fit of one pair, without its warnings. `held` fixes more parameters."""
        model = self.models[drift, scale]
        values: dict[str, Any] = {
            key: by_name(given, model.names, key, ignore_others=True) for key, given in self.values.items()
        }
        values["fixed"] |= held or {}
        try:
            problem = Problem.of(setYuima(self.data, model), **values, method=self.method).on(self.increments)
            contrast, found = euler_estimate(problem, True, self.rcpp)
        except InputError as error:
            pair = f"diffusion {self.scales[scale]!r}" + (f" and drift {self.drifts[drift]!r}" if drift else "")
            raise type(error)(f"In the candidate with {pair}: {error}") from error
        if self.is_levy and problem.free:
            found = found._replace(covariance=robust_covariance(contrast, found.theta, problem.free))
        arguments = {**values, "method": self.method, "joint": True, "rcpp": self.rcpp}
        call = RecordedCall(qmle, arguments, f"qmle(yuima = {pair_label(drift, scale)}, joint = TRUE)")
        return Fit.from_estimate(TITLE, call, problem, contrast, found, AS_IF_BROWNIAN if self.is_levy else EULER)


def pair_label(drift: str | None, scale: str) -> str:
    return f"{scale} & {drift}" if drift else scale


def labelled(given: Any, label: str) -> dict[str, Any]:
    """A list of candidates, or a lone one, by label."""
    if not isinstance(given, list | tuple | np.ndarray | pd.Series):
        given = [] if given is None else [given]
    return {f"{label}_{k}": entry for k, entry in enumerate(given, start=1)}


def timed_data(data: SeriesLike | Data | Yuima | None, Terminal: float | None) -> Data:
    """Rows set evenly on [0, Terminal], unless they have times of their own and there is no `Terminal`."""
    if data is None:
        raise InputError("IC needs data.")
    data = data.require_data() if isinstance(data, Yuima) else data
    if Terminal is None and _has_times(data):
        return setData(data)
    span = finite_number(1 if Terminal is None else Terminal, "Terminal", positive=True)
    counted = setData(data, delta=1)
    step = span / (max(block.clock.end for block in counted.blocks) or 1)
    blocks = tuple(replace(block, clock=replace(block.clock, step=step)) for block in counted.blocks)
    return replace(counted, blocks=blocks, unit=None)


def _has_times(data: Any) -> bool:
    if isinstance(data, Mapping | list | tuple):
        return _has_times(next(iter(data.values() if isinstance(data, Mapping) else data), None))
    if isinstance(data, pd.Series | pd.DataFrame):
        return not isinstance(data.index, pd.RangeIndex)
    return isinstance(data, Data)
