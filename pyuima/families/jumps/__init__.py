"""Compound Poisson jumps, alone or in a diffusion."""
