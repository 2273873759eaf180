"""Numerical tools that know no model: differences, exponentials, quadrature and the thread pool."""
