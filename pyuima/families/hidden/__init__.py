"""Models whose states are hidden, or are read with noise."""
