"""First looks at several series, and at what simulated paths are worth."""

from pyuima.studies.explore.clustering import clusterSeries
from pyuima.studies.explore.correlation import correlate
from pyuima.studies.explore.outcomes import distributionAt, optionProfit
from pyuima.studies.explore.selection import takeSeries

__all__ = ["clusterSeries", "correlate", "distributionAt", "optionProfit", "takeSeries"]
