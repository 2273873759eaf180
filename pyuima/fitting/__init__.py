"""The estimators that take a model of any family."""
