"""A contrast step by step, for the methods that compare two sets of parameters."""

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast


def defined_terms(contrast: Contrast, theta: Array) -> Array:
    """Each step's term. If one is undefined, the error says where."""
    terms = contrast.terms(theta)
    if not np.isfinite(terms).all():
        raise contrast.refusal(theta)
    return terms
