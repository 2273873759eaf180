"""The exact filter of a linear system in continuous time, on arrays. It knows no formulas."""
