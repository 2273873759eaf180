"""Named types for what users pass to the studies."""

from collections.abc import Callable
from typing import TypeAlias

from pyuima.inputs import Client as Client

#: From a yuima object and keywords to a fit, or to estimates by name.
Estimator: TypeAlias = Callable[..., object]
