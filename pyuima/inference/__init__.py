"""One quasi-likelihood, one optimiser, one fit type, and the estimators on them."""
