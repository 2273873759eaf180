"""`lm`, with the parts of its result and of its summary that scripts read."""

import numpy as np
import pandas as pd
import scipy

from pyuima.port.base.conditions import NotAsInRError
from pyuima.port.base.frames import data_frame
from pyuima.port.base.objects import Function, RValue, flatten
from pyuima.port.base.structures import cbind


class Regression(dict[str, RValue]):
    """A fit or its summary, which prints only its main items."""

    def __repr__(self) -> str:
        figures = [f"{name}: {self[name]:.4g}" for name in ("sigma", "r.squared", "adj.r.squared") if name in self]
        return "\n".join(["Coefficients:", self["coefficients"].to_string(), *figures])


def lm(
    response: Function, terms: Function, data: RValue = None, intercept: bool = True, weights: RValue = 1
) -> Regression:
    """Least squares. `response` gives a vector and `terms` vectors by name, from the data frame that they get."""

    def design(table: RValue) -> pd.DataFrame:
        rows = data_frame(table)
        columns = pd.DataFrame(cbind(**{name: np.asarray(term) for name, term in terms(rows).items()}))
        if columns.shape[1] != len(terms(rows)) or not all(dtype.kind in "if" for dtype in columns.dtypes):
            raise NotAsInRError("Each term of a formula must be a vector of numbers, not a matrix or a factor.")
        return pd.concat([pd.Series(1.0, columns.index, name="(Intercept)")] * intercept + [columns], axis="columns")

    x, y = design(data), flatten(response(data_frame(data)))
    is_complete = x.notna().all(axis="columns").to_numpy() & ~np.isnan(y)
    names, x, y = x.columns, x.to_numpy(float)[is_complete], y[is_complete]
    w = np.broadcast_to(flatten(weights), is_complete.shape)[is_complete]
    norms = np.linalg.norm(x, axis=0)
    if not norms.all() or np.linalg.matrix_rank(x / norms, tol=1e-7) < len(names):
        raise NotAsInRError("The terms of the formula are collinear, so R would drop some: remove them.")
    inverse = np.linalg.pinv(np.sqrt(w)[:, None] * x / norms) / norms[:, None]
    estimates, size, count = inverse @ (np.sqrt(w) * y), np.count_nonzero(w), len(names)
    residuals, spread = y - x @ estimates, w @ (y - intercept * np.average(y, weights=w)) ** 2
    squares, df = w @ residuals**2, size - count
    vcov, unexplained = inverse @ inverse.T * squares / df, squares / spread
    errors = np.sqrt(np.diag(vcov))
    loglik = (np.log(w[w > 0]).sum() - size * (np.log(2 * np.pi * squares / size) + 1)) / 2
    tests = {"t value": estimates / errors, "Pr(>|t|)": 2 * scipy.stats.t.sf(abs(estimates / errors), df)}
    summary = Regression(coefficients=pd.DataFrame({"Estimate": estimates, "Std. Error": errors} | tests, names))
    summary |= {"sigma": np.sqrt(squares / df), "r.squared": 1 - unexplained, "residuals": np.sqrt(w) * residuals}
    summary["adj.r.squared"] = 1 - unexplained * (size - intercept) / df
    fit = Regression(coefficients=pd.Series(estimates, names), residuals=residuals, summary=summary, design=design)
    fit |= {"fitted.values": y - residuals, "df.residual": df, "vcov": pd.DataFrame(vcov, names, names), "x": x}
    fit |= {"logLik": loglik, "AIC": 2 * (count + 1 - loglik), "BIC": np.log(size) * (count + 1) - 2 * loglik}
    return fit


def least_squares(y: RValue, x: RValue, name: str) -> Regression:
    """`lm(y ~ x)` for one vector, whose text in the formula is `name`."""
    return lm(lambda _: y, lambda _: {name: x})


def predict_lm(fit: Regression, newdata: RValue = None, *, interval: str = "none", level: float = 0.95) -> RValue:
    x = fit["x"] if newdata is None else fit["design"](newdata).to_numpy(float)
    means = x @ fit["coefficients"].to_numpy()
    if interval[0] == "n":
        return means
    variances = np.sum(x @ fit["vcov"].to_numpy() * x, axis=1) + (interval[0] == "p") * fit["summary"]["sigma"] ** 2
    margin = scipy.stats.t.ppf((1 + level) / 2, fit["df.residual"]) * np.sqrt(variances)
    return pd.DataFrame({"fit": means, "lwr": means - margin, "upr": means + margin})
