"""Equations driven by a Lévy process that is given by the law of its increments."""
