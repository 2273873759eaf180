"""Errors: those that R has too, which `try` catches, and those that keep a ported script from differing from R."""

import numpy as np

from pyuima.errors import InputError


class StopError(Exception):
    """Raised by R's `stop`."""


class NotAsInRError(Exception):
    """R would go on here, in a way that the ported script cannot follow."""


#: What `try` catches. RValue other error may come of the translation, and so must not be hidden.
R_ERRORS = (StopError, InputError, np.linalg.LinAlgError)
