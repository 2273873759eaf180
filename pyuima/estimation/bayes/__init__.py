"""Posteriors: their priors, integrals and draws."""
