"""The kernel b' exp(A u) e of a CARMA-Hawkes process, as a sum of complex exponentials."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.codegen.user_functions import Callee
from pyuima.families.companion.matrices import companion

#: Roots that are closer than this share of their size are moved that far apart, which changes the kernel by about its
#: square, and keeps the amplitudes finite.
LEAST_GAP = 2e-5


def carma_modes(ar: Array, ma: Array) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
    """Amplitudes and decay rates, (..., p), for (a_1, ..., a_p) and (b_0, ..., b_q): the residues of b(z) / a(z)."""
    p = ar.shape[-1]
    roots = np.sort(np.linalg.eigvals(companion(np.nan_to_num(ar[..., ::-1]))).astype(complex))
    is_near = abs(roots[..., None] - roots[..., None, :]) < LEAST_GAP * abs(roots[..., None])
    roots = roots * (1 + LEAST_GAP * (is_near * np.sign(np.arange(p)[:, None] - np.arange(p))).sum(axis=-1))
    slopes = (roots[..., None] - roots[..., None, :] + np.eye(p)).prod(axis=-1)
    return (ma[..., None, :] * roots[..., None] ** np.arange(ma.shape[-1])).sum(axis=-1) / slopes, -roots


class CarmaKernel(Callee):
    """Takes the lag, then the p autoregressive coefficients, then the others. `function` holds p."""

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, self.function)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return CarmaKernel, (self.name, self.function)

    def modes(self, coefficients: Array) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        return carma_modes(coefficients[..., : self.function], coefficients[..., self.function :])

    def evaluate(self, *arguments: Any) -> Any:
        lags, table = np.asarray(arguments[0]), np.stack(np.broadcast_arrays(*arguments[1:]), axis=-1)
        # Many points share few parameters, whose roots are found once.
        flat = table.reshape(-1, table.shape[-1])
        which = np.zeros(len(flat), np.intp)
        for column in flat.T if len(flat) > 1 else ():
            which = pd.factorize(which * len(flat) + pd.factorize(column, use_na_sentinel=False)[0])[0]
        distinct = np.ones((which.max(initial=0) + 1, flat.shape[1]))
        distinct[which] = flat
        amplitudes, rates = (part[which.reshape(table.shape[:-1])] for part in self.modes(distinct))
        return (amplitudes * np.exp(-rates * lags[..., None])).real.sum(axis=-1)
