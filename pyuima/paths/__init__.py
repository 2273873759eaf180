"""`simulate`, for a model of any family and for a fit."""
