"""COGARCH: a log price whose variance is driven by the squared jumps of its own noise."""
