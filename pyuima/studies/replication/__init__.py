"""Many fits on one runner: Monte Carlo studies, the bootstrap, rolling windows and sets of series."""

from pyuima.studies.replication.observed import fitMany, rollingFit
from pyuima.studies.replication.simulated import bootstrap, monteCarlo

__all__ = ["bootstrap", "fitMany", "monteCarlo", "rollingFit"]
