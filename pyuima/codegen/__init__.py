"""From sympy expressions to NumPy or numba functions."""
