"""R's generic functions as methods of a fit."""

from typing import TYPE_CHECKING

from pyuima.display.result import Summary
from pyuima.rlang import generics

if TYPE_CHECKING:
    from pyuima import verbs
else:
    # The verbs are written in the layers above. Their tables lead to them once the package is loaded.
    verbs = generics


class FitMethods:
    """`fit.predict(n_ahead=5)` is `predict(fit, n_ahead=5)`, and so on."""

    confint = verbs.confint
    plot = verbs.plot
    predict = verbs.predict
    residuals = verbs.residuals
    simulate = verbs.simulate

    def summary(self) -> Summary:
        """The table of estimates and the notes on the fit. Unlike the function `summary`, this does not print."""
        return generics.summary(self)
