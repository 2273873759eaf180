"""Named types for what users pass to the studies."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from distributed import Client as Client
else:
    # A stand-in, so that annotations can name Dask's client without the extra.
    Client = type("Client", (), {"__module__": "distributed"})

#: From a yuima object and keywords to a fit, or to estimates by name.
Estimator: TypeAlias = Callable[..., object]
