"""`sparseModel`: few polynomial terms that describe the drift and the diffusion of some data."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol
from pyuima.display.result import Result, Summary
from pyuima.display.text import paragraphs, table_text
from pyuima.errors import DataError, InputError
from pyuima.estimation.covariance import inverse
from pyuima.estimation.fit import estimate_table
from pyuima.estimation.space.parameter_space import Box
from pyuima.families.diffusion.moment_matching.fields import Fields, steps_without_gaps
from pyuima.inputs import SeriesLike
from pyuima.model.define import setModel
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, as_data, setYuima
from pyuima.observations.data import Data
from pyuima.rlang.arguments import as_count, r_function
from pyuima.selection.shrinkage import shrunk
from pyuima.transitions.moments.generator import Powers, monomials_up_to
from pyuima.transitions.moments.method import monomial_values

MOST_TERMS = 120
#: The multiples of log n at which the lasso's path is tried.
STRENGTHS = np.geomspace(1e-2, 1e2, 17)
#: No step weighs as if its variance were below this share of the mean.
LEAST_VARIANCE = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class SparseModel(Result):
    """Made by `sparseModel`."""

    model: Model
    #: The model with the data, for an estimator.
    yuima: Yuima
    #: The least-squares values of the model's parameters, and their standard errors as if it had not been selected.
    start: pd.Series
    errors: pd.Series

    def summary(self) -> Summary:
        table = estimate_table(self.start, self.errors)
        equations = "\n".join(repr(self.model).splitlines()[1 : 1 + self.model.equation_number])
        return Summary(paragraphs("Sparse polynomial model", equations, table_text(table)), coef=table)


class Polynomial(NamedTuple):
    """A coefficient for each candidate term, which is zero for those that were dropped."""

    values: Array
    errors: Array


@r_function()
def sparseModel(obj: Fields | Data | Yuima | SeriesLike, degree: int = 3, diffusion_degree: int = 2) -> SparseModel:
    """Choose the terms of a polynomial drift and of a polynomial S = b b', by the adaptive lasso.

    The increments per unit time are regressed on the monomials of the state, and so are the products of their
    residuals. Each regression is shrunk as `lasso` shrinks a fit, and BIC chooses among the sets of terms on the way.

    Args:
        obj: A result of `kmFields`, a data or yuima object, a panel, or anything that `setData` takes.
        degree: The highest degree in the drift.
        diffusion_degree: The highest degree in S. It is lowered until S is positive definite at all the data.

    Returns:
        The `model`, its `yuima` object with the data, and a `start` for any estimator. The parameter `a2_xxy`
        multiplies x^2 y in the second drift, and `S12_1` is the constant of S[1, 2].

    Example:
        >>> path = simulate(setModel("x-x^3", "0.7"), seed=1, Terminal=500, n=50000)
        >>> sorted(sparseModel(path).start.index)
        ['S11_1', 'a1_x', 'a1_xxx']
    """
    data = obj.data if isinstance(obj, Fields) else as_data(obj)
    steps, d = steps_without_gaps(data), len(data.names)
    degree = as_count(degree, "degree", least=0)
    diffusion_degree = as_count(diffusion_degree, "diffusion_degree", least=0)
    if (count := math.comb(d + max(degree, diffusion_degree), d)) > MOST_TERMS:
        raise InputError(f"These degrees give {count:,} terms in {d} series, and the limit is {MOST_TERMS}.")
    if steps.n < 10 * count:
        raise DataError(f"There are too few steps, {steps.n}, to choose among {count} terms. Lower the degree.")
    powers = [(0,) * d, *monomials_up_to(d, max(degree, diffusion_degree))]
    basis, lengths = monomial_values(steps.states.T, powers), np.broadcast_to(steps.steps, steps.n)
    terms, variances = basis[: math.comb(d + degree, d)], np.ones((d, 1))
    # The mean of the drift at a step's two ends leaves a bias of order h^2, where the left end leaves one of order h.
    middles = (terms + monomial_values((steps.states + steps.changes).T, powers[: len(terms)])) / 2
    # The second round weighs each step by the variance that the first has found.
    for _ in range(2):
        pairs = zip(steps.changes / lengths, lengths / variances, strict=True)
        drifts = [_selected(middles, terms * weights, rates) for rates, weights in pairs]
        means = np.array([drift.values for drift in drifts]) @ middles * lengths
        covariance, at_data = _covariance(
            (steps.changes - means) / np.sqrt(lengths), basis, diffusion_degree, variances
        )
        variances = at_data.diagonal(axis1=1, axis2=2).T
        variances = np.maximum(variances, LEAST_VARIANCE * variances.mean(axis=1, keepdims=True))
    return _as_model(data, powers, drifts, covariance)


def _selected(terms: Array, instruments: Array, responses: Array, may_vanish: bool = True) -> Polynomial:
    """The regression on the rows of `terms` that the lasso keeps. `instruments` are known as each step begins."""
    if inverse(instruments @ instruments.T) is None:
        raise DataError("The terms cannot be told apart on these data. Lower the degree, or centre the series.")
    bread = np.linalg.inv(instruments @ terms.T)
    estimates = bread @ (instruments @ responses)
    scores = instruments * (responses - estimates @ terms)
    covariance, cost = bread @ (scores @ scores.T) @ bread.T, math.log(len(responses))
    if (precision := inverse(covariance)) is None:
        raise DataError("A series has no noise, or the terms cannot be told apart. Lower the degree.")
    box = Box(*np.outer([-np.inf, np.inf], np.ones(len(terms))))
    path = (shrunk(estimates, covariance, strength * cost / abs(estimates), box) for strength in STRENGTHS)
    sets = {tuple(np.flatnonzero(own).tolist()) for own in path} | {(0,)}
    sets |= {tuple(k for k in kept if k != dropped) for kept in sets for dropped in kept}

    def refitted(kept: tuple[int, ...]) -> tuple[float, Polynomial]:
        """BIC by the quadratic approximation, and the estimates with only these terms."""
        index, values, errors = list(kept), np.zeros(len(terms)), np.zeros(len(terms))
        own = np.linalg.inv(precision[np.ix_(index, index)])
        values[index], errors[index] = own @ precision[index] @ estimates, np.sqrt(own.diagonal())
        return float((loss := values - estimates) @ precision @ loss) + cost * len(kept), Polynomial(values, errors)

    return min((refitted(kept) for kept in sorted(sets) if kept or may_vanish), key=lambda pair: pair[0])[1]


def _covariance(
    errors: Array, basis: Array, degree: int, variances: Array
) -> tuple[dict[tuple[int, int], Polynomial], Array]:
    """From residuals per root of time: the lower triangle of S, and S at each step."""
    d = len(errors)
    for own in range(degree, -1, -1):
        terms, entries, at_data = basis[: math.comb(d + own, d)], {}, np.empty((errors.shape[1], d, d))
        for j, i in itertools.combinations_with_replacement(range(d), 2):
            weights = 1 / (variances[i] * variances[j])
            entries[i, j] = _selected(terms, terms * weights, errors[i] * errors[j], may_vanish=i != j)
            at_data[:, i, j] = at_data[:, j, i] = entries[i, j].values @ terms
        if all((np.linalg.det(at_data[:, :k, :k]) > 0).all() for k in range(1, d + 1)):
            return entries, at_data
    raise DataError("The series share one noise, so S is singular. Leave one of them out.")


def _as_model(
    data: Data, powers: list[Powers], drifts: list[Polynomial], covariance: dict[tuple[int, int], Polynomial]
) -> SparseModel:
    d, found = len(drifts), {}
    is_named = all(name.isidentifier() and name != "t" for name in data.names)
    names = list(data.names) if is_named else ["x"] if d == 1 else [f"x{i + 1}" for i in range(d)]
    joint = "" if all(len(name) == 1 for name in names) else "."

    def formula(stem: str, polynomial: Polynomial) -> sympy.Expr:
        total = sympy.S.Zero
        for k in np.flatnonzero(polynomial.values):
            factors = [name for name, power in zip(names, powers[k], strict=True) for _ in range(power)]
            found[label := f"{stem}_{joint.join(factors) or 1}"] = polynomial.values[k], polynomial.errors[k]
            total += symbol(label) * sympy.Mul(*map(symbol, factors))
        return total

    drift = [formula(f"a{i + 1}", own) for i, own in enumerate(drifts)]
    lower = {(i, j): formula(f"S{j + 1}{i + 1}", own) for (i, j), own in covariance.items()}
    squared = sympy.Matrix(d, d, lambda i, j: lower[max(i, j), min(i, j)])
    model = setModel(drift, squared.cholesky(hermitian=False), state_variable=names)
    start, errors = (pd.Series(column, list(found)) for column in np.array(list(found.values())).T)
    return SparseModel(model, setYuima(data, model), start, errors)
