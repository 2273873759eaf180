"""R's optimisers and root finder, by SciPy's methods."""

import numpy as np
import scipy

from pyuima.port.base.objects import Function, RValue, flatten
from pyuima.port.base.vectors import labelled_like, recycled

#: R's step for a numerical Hessian.
STEP = 1e-3


def optim(
    par: RValue,
    fn: Function,
    _gr: None = None,
    *,
    method: str = "Nelder-Mead",
    lower: RValue = -np.inf,
    upper: RValue = np.inf,
    control: RValue = None,
    hessian: bool = False,
) -> dict[str, RValue]:
    """A local minimum, or a maximum if `control` has a negative `fnscale`."""
    sign, start = np.sign(dict(control or {}).get("fnscale", 1)), flatten(par).astype(float)

    def shaped(values: RValue) -> RValue:
        return labelled_like(par, values.reshape(np.shape(par), order="F")[()])

    def height(values: RValue) -> float:
        return float(np.nan_to_num(sign * flatten(fn(shaped(values))).item(), nan=np.inf))

    box = scipy.optimize.Bounds(*(recycled(bound, start.shape) for bound in (lower, upper)))
    start = np.clip(start, box.lb, box.ub)
    if method != "Nelder-Mead":
        start = scipy.optimize.minimize(height, start, method="L-BFGS-B", bounds=box).x
    # The simplex also finishes a search by gradients, which stops early beside values that are not finite.
    limits = {"xatol": 1e-7, "fatol": 1e-9, "maxfev": 2000 * len(start)}
    found = scipy.optimize.minimize(height, start, method="Nelder-Mead", bounds=box, options=limits)
    result = {"par": shaped(found.x), "value": sign * found.fun, "convergence": int(not found.success)}
    if hessian:
        steps = STEP * np.eye(len(start))
        slopes = [
            [[height(found.x + c * a + b) - height(found.x + c * a - b) for a in steps] for b in steps] for c in (1, -1)
        ]
        result["hessian"] = sign * np.subtract(slopes[0], slopes[1]) / (2 * STEP) ** 2
    return result


def optimise(f: Function, interval: RValue, *, maximum: bool = False, _tol: None = None) -> dict[str, float]:
    sign = -1 if maximum else 1
    place = scipy.optimize.fminbound(lambda x: sign * flatten(f(x)).item(), *sorted(interval), xtol=1e-9)
    return {"maximum" if maximum else "minimum": place, "objective": flatten(f(place)).item()}


def uniroot(f: Function, interval: RValue = (), *, lower: RValue = (), upper: RValue = (), _tol: None = None) -> RValue:
    return {"root": scipy.optimize.brentq(lambda x: flatten(f(x)).item(), *flatten([interval, lower, upper]))}


def integral(f: Function, lower: float, upper: float, *, _rel_tol: None = None) -> dict[str, float]:
    value, error = scipy.integrate.quad(lambda x: flatten(f(np.array([x]))).item(), lower, upper, limit=1000)
    return {"value": value, "abs.error": error}
