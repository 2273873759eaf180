"""What follows a fit: forecasts, residuals, profiles and comparisons."""

from pyuima.studies.checks import forecast, paths, profile, residuals  # noqa: F401 - they register their methods
from pyuima.studies.checks.automatic import fitModel
from pyuima.studies.checks.ranking import compare
from pyuima.studies.checks.robust import sandwich

__all__ = ["compare", "fitModel", "sandwich"]
