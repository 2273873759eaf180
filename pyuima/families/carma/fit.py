"""The fit of a CARMA model."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from pyuima.display.text import table_text
from pyuima.families.carma.space import CarmaSpace
from pyuima.families.companion.fit import NoiseFit
from pyuima.families.companion.matrices import companion


@dataclass(frozen=True, eq=False, repr=False)
class CarmaFit(NoiseFit):
    @property
    def time_scales(self) -> pd.DataFrame:
        """For each real root of a(z) and each complex pair, the time in which it decays by 1/e, and any period."""
        polynomial = self.theta[cast(CarmaSpace, self.problem.space).layout.polynomial]
        roots = np.sort_complex(np.linalg.eigvals(companion(polynomial)))[::-1]
        roots = roots[roots.imag >= 0]
        periods = 2 * np.pi / np.where(roots.imag, roots.imag, np.nan)
        return pd.DataFrame({"decay": -1 / roots.real, "period": periods}, range(1, len(roots) + 1))

    def remarks(self) -> list[str]:
        lines = super().remarks()
        if self.model.measure:
            lines.insert(0, "L is the Gaussian quasi-likelihood. The standard errors are sandwich estimates.")
        scales = table_text(self.time_scales.dropna(axis="columns", how="all"), 4)
        return [*lines, f"The process is stationary, with these time scales:\n{scales}"]
