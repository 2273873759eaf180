"""Contrasts, the functions that estimators maximise, and the sums over the data that they take."""
