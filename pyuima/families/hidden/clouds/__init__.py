"""Filters for any model, which move a cloud of points: sigma points, or particles."""
