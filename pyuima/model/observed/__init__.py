"""When a process is observed, and what was seen: samplings and data."""

from pyuima.model.observed.data import Data, get_zoo_data
from pyuima.model.observed.intake import setData
from pyuima.model.observed.observations import Observations as Observations
from pyuima.model.observed.sampling import Sampling, setSampling
from pyuima.model.observed.thinning import subsampling

__all__ = ["Data", "Sampling", "get_zoo_data", "setData", "setSampling", "subsampling"]
