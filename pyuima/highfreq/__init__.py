"""Statistics of tick data: covariances, lead-lag and jump tests."""
