"""Many fits on one runner: Monte Carlo studies, the bootstrap, rolling windows and sets of series."""
